/* Each binding, from the cubin that libgomp loads: its target's constant is there, and no replaced
 * body's is. tests/gpu runs the same programs. */
#include "tests/openacc/offloading.h"
#include "tests/support/modules.h"

OFFLOADING_SUITE(openacc_programs);

#define C_TARGETS \
    "2001.5 2002.5 2004.5 2005.5 2006.5 2007.5 2008.5 2009.5 2010.5 2011.5 2012.5 2013.5 2014.5"

static void expect_bound(const char *program, const char *constants)
{
    for (const char *const *level = STRINGS("-O0 -g", "-O2", "-O3 -flto"); *level; level++) {
        must_run("rm -f *.o *.a *.mod *.d; make -s -f " PROGRAMS "/Makefile OPTIMIZE='%s' %s",
                 *level, program);
        cr_expect_str_eq(constants_of(format("./%s", program)), constants, "with %s: %s", *level,
                         loaded_constants());
        cr_expect_str_eq(must_run("%s ./%s", on_host(), program), "0 wrong on the host\n");
    }
}

Test(openacc_programs, c)
{
    expect_bound("c", C_TARGETS " 3090.5");
    expect_contains(get_file("code").data, "MUFU.LG2");
    must_run("%s ./c", on_gpu("sm_80"));
    cr_expect_str_eq(loaded_constants(), C_TARGETS " 3080.5");
}

Test(openacc_programs, cxx)
{
    expect_bound("cxx", "2001.5 2002.5 2003.5 2004.5 2005.5 2006.5 2007.5 2008.5");
}

Test(openacc_programs, fortran)
{
    expect_bound("fortran", "2002.5 2003.5 2004.5 2005.5 2006.5 2007.5 2008.5");
    expect_contains(get_file("code").data, "MUFU.LG2");
}

Test(openacc_programs, the_example_builds_with_cmakes_launchers)
{
    for (const char *const *generator = STRINGS("Ninja", "Unix Makefiles"); *generator;
         generator++) {
        must_run("rm -rf 'a build' && cmake -S " SOURCE_FOLDER
                 "/examples/nbody -B 'a build' -G '%s' && cmake --build 'a build'",
                 *generator);
        for (const char *const *program = STRINGS("nbody", "nbody-fortran"); *program; program++) {
            expect_contains(must_run("%s 'a build/%s' 300 5", on_host(), *program),
                            "300 bodies on the host");
            run("%s 'a build/%s' 300 1", on_gpu("sm_90"), *program);
            /* Only the CUDA routine has these loads. */
            expect_contains(must_run("cuobjdump -sass " FAKE_DRIVER_MODULE), "LDG.E.128.CONSTANT");
        }
    }
}

Test(openacc_programs, a_cuda_target_is_inlined)
{
    put_file("main.c", BOUND_F CALLS_F);
    put_file("fast.cu", FAST);
    must_run("accd-cc gcc " FLAGS " main.c fast.cu -o main");
    cr_expect_str_eq(constants_of("./main"), "2001.5");
    expect_lacks(get_file("code").data, "CALL");
}

Test(openacc_programs, a_routine_keeps_its_body_where_no_clause_applies)
{
    put_file("main.c", "#pragma acc routine seq device_type(sm_90a) bind(fast)\nfloat f(float x) { "
                       "return x + 1001.5f; }" CALLS_F);
    put_file("fast.cu", FAST);
    must_run("accd-cc gcc " FLAGS " main.c fast.cu -o main");
    cr_expect_str_eq(constants_of("./main"), "2001.5");
    must_run("%s ./main", on_gpu("sm_80"));
    cr_expect_str_eq(loaded_constants(), "1001.5");
}

/* GCC would use each of these without calling the routine. */
Test(openacc_programs, nothing_is_concluded_from_a_replaced_body)
{
    put_file("fast.cu", FAST);
    put_file("main.c", "#pragma acc routine seq bind(\"fast\")\nfloat f(float);" CALLS_F);
    put_file("constant.c", "#pragma acc routine seq\nfloat f(float x) { return 1001.5f; }\n");
    must_run("accd-cc gcc " FLAGS " -O3 main.c constant.c fast.cu -o main");
    cr_expect_str_eq(constants_of("./main"), "2001.5");

    put_file("main.f90",
             "real function f(x)\n!$acc routine seq\nf = 1001.5\nend\nprogram main\n"
             "interface\nreal function f(x)\n!$acc routine seq bind('fast')\nend\nend interface\n"
             "x = command_argument_count()\n!$acc parallel copy(x) num_gangs(1)\nx = f(x)\n!$acc "
             "end parallel\nprint *, x\nend\n");
    must_run("accd-cc gfortran " FLAGS " -O3 main.f90 fast.cu -o main");
    cr_expect_str_eq(constants_of("./main"), "2001.5");
}

Test(openacc_programs, a_modules_interface_binds_calls_in_other_files)
{
    put_file("fast.cu", FAST);
    put_file("faces.f90", "module faces\ninterface\nreal function f(x)\n!$acc routine seq "
                          "bind(fast)\nend\nend interface\nend\n");
    put_file("main.f90", "use faces\nx = command_argument_count()\n!$acc parallel copy(x) "
                         "num_gangs(1)\nx = f(x)\n!$acc end parallel\nprint *, x\nend\n");
    put_file("f.f90", "real function f(x)\n!$acc routine seq\nf = x + 1001.5\nend\n");
    must_run("accd-cc gfortran " FLAGS
             " -c faces.f90 fast.cu && ar rc libfaces.a faces.o fast.o && "
             "accd-cc gfortran " FLAGS " main.f90 f.f90 -L. -lfaces -o main");
    cr_expect_str_eq(constants_of("./main"), "2001.5");
    must_run("accd-cc gfortran " FLAGS " -shared -fPIC -s faces.f90 -o libfaces.so");
    expect_contains(must_run("accd-cc gfortran " FLAGS
                             " main.f90 f.f90 fast.o -L. -lfaces -Wl,-rpath,$PWD -o main"),
                    "faces.f90:4: warning: the definition of 'f' has no bind clause");
    cr_expect_str_eq(constants_of("./main"), "2001.5");
}

Test(openacc_programs, a_nohost_routine_ends_a_program_that_calls_it_on_the_host)
{
    put_file("main.cpp", "#pragma acc routine seq nohost bind(fast)\nfloat f(float);" CALLS_F);
    put_file("fast.cu", FAST);
    must_run("accd-cc g++ " FLAGS " main.cpp fast.cu -o main");
    cr_expect_str_eq(constants_of("./main"), "2001.5");
    const struct ran ran = run("%s ./main", on_host());
    cr_expect_neq(ran.status, 0);
    expect_contains(ran.output, "a nohost routine was called on the host");
}

static const char *radeon_code(const char *command)
{
    need(run("test -e $(dirname $(gcc -print-prog-name=cc1))/accel/amdgcn-amdhsa").status == 0,
         "GCC's amdgcn offloading");
    must_run("rm -f *.hsaco; %s -O2 -g -fopenacc -no-pie -foffload=amdgcn-amdhsa "
             "-foffload-options=-march=gfx908 -save-temps -o main",
             command);
    return must_run("llvm-objdump -td *.hsaco");
}

static const char *address_in(const char *code, const char *symbol)
{
    const char *end = strstr(code, format(" %s\n", symbol));
    cr_assert_not_null(end, "there is no %s", symbol);
    return arena_copy(&test_arena, (const char *)memrchr(code, '\n', (size_t)(end - code)) + 1, 16);
}

Test(openacc_programs, radeon_is_bound_at_the_link)
{
    put_file(
        "main.c",
        "#pragma acc routine seq\nstatic float near(float x) { return x + 2001.5f; }\n"
        "#pragma acc routine seq device_type(radeon) bind(near) device_type(gfx908) bind(\"far\")\n"
        "float g(float x) { return x + 1002.5f; }\n"
        "#pragma acc routine seq device_type(nvidia) bind(\"in_cuda\") device_type(radeon) "
        "bind(near)\nfloat h(float);\n"
        "#pragma acc routine seq\nfloat f(float x) { return g(x) * h(x); }" CALLS_F);
    put_file("far.c", "#pragma acc routine seq\nfloat far(float x) { return x + 2002.5f; }\nfloat "
                      "h(float x) { return x; }\n");
    const char *code = radeon_code("accd-cc gcc main.c far.c");
    cr_expect_str_eq(address_in(code, "g"), address_in(code, "far"));
    cr_expect_str_eq(address_in(code, "h"), address_in(code, "near"));
    cr_expect(has_constant(code, 2001.5f) && has_constant(code, 2002.5f) &&
              !has_constant(code, 1002.5f));
    cr_expect_str_eq(must_run("%s ./main", on_host()), "1003.5\n");

    put_file(
        "main.f90",
        "module m\ncontains\nreal function near(x)\n!$acc routine seq\nnear = x + 2001.5\nend\n"
        "real function f(x)\n!$acc routine seq bind(near)\nf = x + 1001.5\nend\nend\n"
        "use m\nx = command_argument_count()\n!$acc parallel copy(x) num_gangs(1)\nx = f(x)\n!$acc "
        "end parallel\nprint *, x\nend\n");
    code = radeon_code("accd-cc gfortran main.f90");
    cr_expect_str_eq(address_in(code, "__m_MOD_f"), address_in(code, "__m_MOD_near"));
    cr_expect(has_constant(code, 2001.5f) && !has_constant(code, 1001.5f));

    put_file("main.c", BOUND_F CALLS_F);
    put_file("fast.cu", FAST);
    const struct ran refused = run("accd-cc gcc -fopenacc -foffload=amdgcn-amdhsa main.c fast.cu");
    cr_expect_neq(refused.status, 0);
    expect_contains(refused.output, "main.c:1: error: cannot bind 'f' to 'fast': on radeon a "
                                    "target must be a routine of this program");
}

Test(openacc_programs, compute_constructs_get_the_clauses_of_their_gpu)
{
    put_file(
        "a.c",
        "void f(float *a, int n) {\n#pragma acc parallel loop copy(a[:n]) num_gangs(1), "
        "vector_length(32) \\\n"
        "device_type(nvidia) num_gangs(77) dtype(*) num_gangs(55) device_type(host) num_gangs(9)\n"
        "for (int i = 0; i < n; i++) a[i] = 1;\n}\n");
    put_file("a.f90", "subroutine f(a)\nreal a(9)\n!$acc parallel loop copy(a) num_gangs(1), "
                      "vector_length(32) &\n"
                      "!$acc device_type(nvidia) NUM_GANGS(77) dtype(*) num_gangs(55) "
                      "device_type(host) num_gangs(9)\n"
                      "do i = 1, 9\na(i) = 1\nend do\nend\n");
    for (const char *const *source = STRINGS("a.c", "a.f90"); *source; source++) {
        const char *command = format(
            "accd-cc gfortran -fopenacc -c %s -fdump-tree-gimple=stdout -foffload=", *source);
        const char *for_nvidia = must_run("%snvptx-none", command);
        cr_expect(strstr(for_nvidia, "num_gangs(77)") && strstr(for_nvidia, "vector_length(32)"),
                  "%s", for_nvidia);
        expect_contains(must_run("%samdgcn-amdhsa", command), "num_gangs(55)");
        expect_contains(must_run("%sdisable", command), "num_gangs(9)");
        const struct ran both = run("%snvptx-none,amdgcn-amdhsa", command);
        cr_expect_eq(both.status, 1);
        expect_contains(both.output, "error: GCC compiles this directive once for all GPUs, but "
                                     "nvidia and radeon get different clauses");
    }
    put_file("a.c", "void f(int n) {\n#pragma acc kernels device_type(nvidia) copy(n)\n;}\n");
    expect_contains(run("accd-cc gcc -fopenacc -c a.c").output,
                    "a.c:2: error: 'copy' may not follow 'device_type'");
}
