/* accd-cc in the ways that builds use a compiler. */
#include <stdlib.h>

#include "tests/openacc/offloading.h"

OFFLOADING_SUITE(openacc_builds);

static void expect_as_without(const char *compile)
{
    const char *command =
        "rm -f ./*.o ./*.d; %s%s -O2 -g -Wall -Wextra -fopenacc -frandom-seed=1 -MD "
        "-c; echo $?; cat ./*.d ./*.o | sha256sum";
    const char *plain = run(command, "", compile).output;
    cr_expect_str_eq(run(command, "accd-cc ", compile).output, plain, "for %s", compile);
}

Test(openacc_builds, source_without_clauses_gives_the_same_object_and_messages)
{
    put_file(
        "a.c",
        "/* #pragma acc routine bind */\n#define SAME(a) ((a) == (a))\n#pragma acc routine seq\n"
        "float f(float x) { int unused; switch ((int)x) { case 1: x++; /* fall through */ default: "
        "x += SAME(x); } return x; }" CALLS_F);
    put_file("b.cpp",
             "#warning careful\n#pragma acc routine seq\nfloat f(float x) { return x; }" CALLS_F);
    put_file("c.F90", "subroutine s(x) bind(C)\n!$acc routine seq\ninteger unused\nx = 1\nend\n");
    put_file("wrong.c", "int f(void) { return first; }\nint g(void) { return second; }\n");
    put_file("wrong.f90", "x = )\ny = (\nend\n");
    for (const char *const *compile =
             STRINGS("gcc a.c", "g++ b.cpp", "gfortran c.F90", "gcc wrong.c",
                     "gfortran -cpp wrong.f90", "gcc missing.c", "gcc -x c - <a.c");
         *compile; compile++)
        expect_as_without(*compile);
}

Test(openacc_builds, other_ways_to_compile_and_link)
{
    put_file("main.c", "#include \"f.h\"" CALLS_F);
    put_file("f.h", "#pragma acc routine seq bind(\"fast\")\nstatic inline float f(float x) { "
                    "return x + 1001.5f; }\n");
    put_file("fast.cu", FAST);
    put_file("words", FLAGS " main.c\n'fast.cu' -o main\n");
    const char *const *builds = STRINGS(
        "$cc @words",
        "$cc " FLAGS " -pipe -g3 -std=c99 -pedantic -Wall -Wextra -Wmissing-prototypes -Werror "
        "main.c fast.cu -o main",
        "$cc " FLAGS " -save-temps main.c fast.cu -o main",
        "$cc " FLAGS " -I. -x c - fast.cu -o main <main.c",
        "$cc " FLAGS " -S main.c fast.cu && $cc " FLAGS " main.s fast.s -o main",
        "$cc " FLAGS " -E main.c -o main.i && $cc " FLAGS " main.i fast.cu -o main",
        "$cc " FLAGS " -c main.c fast.cu && ld -r main.o fast.o -o both.o && $cc " FLAGS
        " both.o -o main",
        "$cc " FLAGS
        " -c main.c fast.cu && mkdir -p lib && ar rcT lib/libthin.a main.o fast.o && $cc " FLAGS
        " -Llib -lthin lib/libthin.a -o main",
        "$cc " FLAGS " -c f.h && $cc " FLAGS " main.c fast.cu -o main && rm f.h.gch");
    for (; *builds; builds++) {
        must_run("rm -f main; cc='accd-cc gcc'; %s", *builds);
        cr_expect_str_eq(constants_of("./main"), "2001.5", "after %s", *builds);
    }
    cr_expect_str_eq(must_run("ls -A $TMPDIR | grep -v '^accd-[A-Za-z0-9]*$' || true"), "");
}

Test(openacc_builds, a_program_runs_away_from_its_sources)
{
    put_file("tree/src/main.c", BOUND_F CALLS_F);
    put_file("tree/src/fast.cu",
             "#include \"../shared/first.h\"\n#include <deep/second.h>\n#include CHOSEN\n"
             "#if __CUDA_ARCH__ < 900\n#include \"old.h\"\n#else\n#define OLD 0\n#endif\n"
             "#if __has_include(\"absent.h\")\n#error\n#endif\n"
             "extern \"C\" __device__ float fast(float x) { return x + (FIRST + SECOND + THIRD + "
             "OLD + GIVEN + AT_LINK); }\n");
    put_file("tree/shared/first.h", "#pragma once\nenum { FIRST = 2000 };\n");
    put_file("tree/an include/deep/second.h",
             "#include \"../../shared/first.h\"\n#define SECOND 100\n");
    put_file("tree/src/third.h", "#define THIRD 10\n");
    put_file("tree/src/old.h", "#define OLD 1000\n");
    must_run("cd tree && accd-cc --device-option=-DAT_LINK=1 gcc " FLAGS
             " -I'an include' -DGIVEN=0.5f '-DCHOSEN=\"third.h\"' "
             "$PWD/src/fast.cu src/main.c -o ../main && rm -r src shared 'an include'");
    put_file("absent.h", "");
    put_file("tree/src/absent.h", "");
    cr_expect_str_eq(constants_of("./main"), "2111.5");
    must_run("cd tree && %s ../main && mv " FAKE_DRIVER_MODULE " ..", on_gpu("sm_80"));
    cr_expect_str_eq(loaded_constants(), "3111.5");
}

Test(openacc_builds, make_learns_every_header)
{
    put_file("main.c", "#include \"f.h\"" CALLS_F);
    put_file("f.h", BOUND_F);
    put_file("fast.cu", "#include \"a value.h\"\nextern \"C\" __device__ float fast(float x) { "
                        "return x + VALUE; }\n");
    put_file("a value.h", "#define VALUE 2001.5f\n");
    put_file("Makefile", "main: main.o fast.o; $(CC) $^ -o $@\n%.o: %.c; $(CC) -MMD -MP -c $<\n"
                         "%.o: %.cu; $(CC) -MMD -MP -c $< -o $@\n-include *.d\n");
    const char *make = "make CC='accd-cc gcc " FLAGS "'";
    must_run("%s && touch -d yesterday * && %s -q", make, make);
    put_file("a value.h", "#define VALUE 2002.5f\n");
    expect_lacks(must_run("%s", make), "main.c");
    cr_expect_str_eq(constants_of("./main"), "2002.5");
    expect_contains(must_run("touch -d yesterday * && touch f.h && %s", make), "main.c");
    cr_expect_str_eq(must_run("accd-cc gcc -MM fast.cu"), "fast.o: fast.cu \\\n a\\ value.h\n");

    put_file("kinds.f90", "module kinds\nend\n");
    put_file("outer.inc", "include 'face.inc'\n");
    put_file("face.inc",
             "interface\nreal function f(x)\n!$acc routine seq bind(fast)\nend\nend interface\n");
    put_file("macros.h", "#define KINDS kinds\n");
    put_file("user.F90",
             "#include \"macros.h\"\nmodule user\nuse KINDS\ninclude 'outer.inc'\nend\n");
    const char *rules = must_run("gfortran -c kinds.f90 && accd-cc gfortran " FLAGS
                                 " -MD -c user.F90 && cat user.d");
    for (const char *const *name =
             STRINGS("user.mod user.o: user.F90", "macros.h", "face.inc", "kinds.mod");
         *name; name++)
        expect_contains(rules, *name);
    expect_lacks(rules, "/proc");
}

Test(openacc_builds, files_as_people_save_them)
{
    put_file("d\xc3\xa9j\xc3\xa0 \"vu\"/main.c",
             "\xef\xbb\xbf# pragma  acc\troutine seq \\\r\n  dtype ( NVIDIA ) bind ( \"fast\" ) // "
             "caf\xe9\r\nfloat f(float x) { return x + 1001.5f; }\r" CALLS_F);
    put_file("d\xc3\xa9j\xc3\xa0 \"vu\"/fast.cu",
             "\xef\xbb\xbf  #  include \"value.h\"\r\nextern \"C\" __device__ float fast(float x) "
             "{ return x + VALUE; } // \xff\r\n");
    put_file("d\xc3\xa9j\xc3\xa0 \"vu\"/value.h", "\xef\xbb\xbf#define VALUE \\\r\n 2001.5f");
    must_run("accd-cc gcc " FLAGS " d*/main.c d*/fast.cu -o main");
    cr_expect_str_eq(constants_of("./main"), "2001.5");

    put_file("main.F", "\xef\xbb\xbf\tREAL*4 FUNC\r\n\t1TION F (X) ! caf\xe9\r\n*$acc routine "
                       "seq\r\n!$ACC+ Bind(Fast)\r\n\tF = X + 1001.5\r\n\tE N D\r\n"
                       "\tX = IARGC()\r\nc$acc parallel copy(x) num_gangs(1)\r\n\tX = "
                       "F(X)\r\nc$acc end parallel\r\n\tPRINT *, X\r\n\tEND");
    must_run("accd-cc gfortran " FLAGS " -fsecond-underscore main.F d*/fast.cu -o main");
    cr_expect_str_eq(constants_of("./main"), "2001.5");
}

Test(openacc_builds, objects_with_bindings_do_not_link_without_accd_cc)
{
    put_file("main.c", BOUND_F CALLS_F);
    put_file("main.f90", "subroutine s\n!$acc routine seq bind('fast')\nend\nend\n");
    for (const char *const *build = STRINGS("gcc main.c", "gfortran main.f90"); *build; build++) {
        const struct ran ran = run("accd-cc %s -fopenacc -c && gfortran " FLAGS
                                   " -foffload-options=-Wa,--no-verify main.o",
                                   *build);
        cr_expect_neq(ran.status, 0);
        expect_contains(ran.output, "accd_cc_must_link_this_program");
    }
}

Test(openacc_builds, without_nvrtc_the_build_warns)
{
    put_file("main.c", BOUND_F CALLS_F);
    put_file("fast.cu", FAST);
    expect_contains(must_run("ACCD_NVRTC=/absent accd-cc gcc " FLAGS " main.c fast.cu -o main"),
                    "warning: the bindings to CUDA code are checked only when the program runs");
    cr_expect_eq(daemon_pid(), 0);
    cr_expect_str_eq(constants_of("./main"), "2001.5");
}

Test(openacc_builds, its_own_command_line)
{
    expect_contains(must_run("accd-cc --help"), "accd-cc gcc -O2 -fopenacc");
    cr_expect_eq(run("accd-cc").status, 2);
    expect_contains(run("accd-cc -O2 main.c").output, "name the compiler first");
    const struct ran absent = run("accd-cc 'no\033such' -fopenacc");
    cr_expect_eq(absent.status, 127);
    expect_contains(absent.output, "cannot run no?such");
}

Test(openacc_builds, a_toolkits_headers_come_from_the_node)
{
    need(getenv("ACCD_TEST_NVRTC_13") != NULL, "NVRTC 13");
    setenv("ACCD_NVRTC", format("%s", getenv("ACCD_TEST_NVRTC_13")), 1);
    put_file("main.c", BOUND_F CALLS_F);
    put_file("fast.cu", "#include <cuda_fp16.h>\n#include <cuda/std/limits>\nextern \"C\" "
                        "__device__ float fast(float x) {\n"
                        "return __half2float(__float2half(x)) + "
                        "(cuda::std::numeric_limits<float>::radix + 1999.5f); }\n");
    must_run("accd-cc gcc " FLAGS
             " -I$(dirname $(realpath $ACCD_NVRTC))/../include main.c fast.cu -o main");
    cr_expect_lt(get_file("main").length, 100000);
    cr_expect_str_eq(constants_of("./main"), "2001.5");
}
