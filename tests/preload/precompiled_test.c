/* Misses that use a precompiled header must give what the vendor gives without one. */
#include <signal.h>

#include "backends/prefix.h"
#include "tests/preload/scripts.h"
#include "tests/support/modules.h"
#include "tests/support/random.h"

SANDBOX_SUITE(precompiled);

#define NVRTC_TEST(name)                           \
    static void name(const struct vendor *vendor); \
    VENDOR_TEST(precompiled, name, nvrtc_12)       \
    VENDOR_TEST(precompiled, name, nvrtc_13)       \
    VENDOR_TEST(precompiled, name, nvrtc_13_4)     \
    static void name(const struct vendor *vendor)

#define PREFIX "// a comment\n#include \"h.h\"\n"
#define OPTIONS "-Iearly -Ilate"

/* A supervisor lives until it has made what its compile wished for. */
static void await_idle_workers(void)
{
    await(run("pgrep -P $(pgrep -d, -P %d)", daemon_pid()).status == 1);
}

static void put_kernel(const char *prefix, const char *body)
{
    static unsigned count;
    put_file("k.cu",
             format("%sextern \"C\" __global__ void k%u(long *p) { %s }\n", prefix, count++, body));
}

/* Returns whether a precompiled header was used. */
static bool compile_as_plain(const struct vendor *vendor, const char *name, const char *options)
{
    const long long before = counter("with_precompiled");
    if (strchr(name, '/'))
        name = path_absolute(&test_arena, name);
    expect_as_plain(vendor, compile_script(vendor, name, options));
    cr_assert_gt(counter("requests"), 0);
    await_idle_workers();
    return counter("with_precompiled") > before;
}

static bool compile_new(const struct vendor *vendor, const char *name, const char *body)
{
    put_kernel(PREFIX, body);
    return compile_as_plain(vendor, name, OPTIONS);
}

static bool is_used_the_third_time(const struct vendor *vendor, const char *name, const char *body)
{
    cr_expect_not(compile_new(vendor, name, body));
    cr_expect_not(compile_new(vendor, name, body));
    return compile_new(vendor, name, body);
}

NVRTC_TEST(it_carries_all_that_the_headers_did)
{
    put_file("late/h.h", "#pragma once\n#pragma nv_diag_suppress 177\n#pragma nv_diag_error 550\n"
                         "#pragma pack(2)\n"
                         "namespace { __device__ int hidden; }\n"
                         "template <class T> __device__ T warns(T x) { return 1u * x < 0; }\n");
    cr_assert(is_used_the_third_time(vendor, "a.cu", "*p = 1;"));
    const char *const bodies[] = {"*p = hidden;",
                                  "int unused;",
                                  "*p = warns(1);",
                                  "struct s { char c; int i; }; *p = sizeof(s);",
                                  "p[0] = (long)__FILE__; p[1] = __LINE__;",
                                  "\n#include \"../late/h.h\"\n"};
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        cr_expect(compile_new(vendor, format("other%zu.cu", i), bodies[i]), "%s", bodies[i]);
    cr_expect_not(compile_new(vendor, "a.cu", "int set; set = 1;"));
}

NVRTC_TEST(an_edited_header_is_read_again)
{
    put_file("late/h.h", "#include \"inner.h\"\n");
    put_file("late/inner.h", "#define VALUE 1\n");
    cr_assert(is_used_the_third_time(vendor, "k.cu", "*p = VALUE;"));
    must_run("cp -p late/inner.h old; echo '#define VALUE 2' >late/inner.h; "
             "touch -r old late/inner.h");
    /* The same kernel: its entry must know of a header that its own compile never opened. */
    cr_expect_not(compile_as_plain(vendor, "k.cu", OPTIONS));
    cr_expect_eq(counter("hits"), 0);
    cr_expect_not(compile_new(vendor, "k.cu", "*p = VALUE;"));
    cr_expect(compile_new(vendor, "k.cu", "*p = VALUE;"));
    compile_as_plain(vendor, "k.cu", OPTIONS);
    cr_expect_eq(counter("hits"), 1);
    must_run("rm late/inner.h");
    cr_expect_not(compile_as_plain(vendor, "k.cu", OPTIONS));
}

NVRTC_TEST(a_shadowing_header_is_noticed)
{
    put_file("late/h.h", "#define VALUE 1\n");
    cr_assert(is_used_the_third_time(vendor, "first/k.cu", "*p = VALUE;"));
    cr_expect(compile_new(vendor, "second/k.cu", "*p = VALUE;"));
    put_file("third/h.h", "#define VALUE 2\n");
    cr_expect_not(compile_as_plain(vendor, "third/k.cu", OPTIONS));
    put_file("early/h.h", "#define VALUE 3\n");
    cr_expect_not(compile_as_plain(vendor, "second/k.cu", OPTIONS));
    cr_expect_eq(counter("hits"), 0);
}

Test(precompiled, a_header_beside_the_program_serves_that_folder_alone)
{
    put_file("a/h.h", "#define VALUE 1\n");
    put_file("b/h.h", "#define VALUE 2\n");
    cr_assert(is_used_the_third_time(&nvrtc_13, "a/k.cu", "*p = VALUE;"));
    cr_expect_not(compile_as_plain(&nvrtc_13, "b/k.cu", OPTIONS));
}

Test(precompiled, headers_in_memory_are_in_its_key)
{
    for (int i = 0; i < 4; i++) {
        put_file("memory", format("#define VALUE %d\n", i == 3));
        put_kernel(PREFIX, "*p = VALUE;");
        expect_as_plain(&nvrtc_13,
                        "CreateProgram k.cu k.cu h.h memory\nCompileProgram -arch=sm_90\n"
                        "output GetCUBIN\n");
        await_idle_workers();
        cr_expect_eq(counter("with_precompiled"), i >= 2);
    }
}

NVRTC_TEST(its_macros_can_still_read_the_clock_or_the_folder)
{
    put_file("late/h.h", "#define JOIN(a, b) a##b\n#define NOW \\\n JOIN(__TI, ME__)\n"
                         "#define HERE JOIN(__FI, LE__)\n"
                         "__device__ constexpr char where(const char *file = __builtin_FILE())\n"
                         "{ return *file; }\n");
    cr_assert(is_used_the_third_time(vendor, "a/k.cu", "*p = 1;"));
    compile_as_plain(vendor, "b/k.cu", OPTIONS);
    cr_expect_eq(counter("hits"), 1);
    cr_expect(compile_new(vendor, "a/k.cu", "*p = sizeof NOW;"));
    cr_expect_eq(counter("bypass_clock"), 1);
    for (const char *const *body = STRINGS("*p = HERE[0];", "*p = where();"); *body; body++) {
        cr_expect(compile_new(vendor, "a/k.cu", *body));
        cr_expect(compile_as_plain(vendor, "b/k.cu", OPTIONS));
    }
}

Test(precompiled, no_spelling_of_a_macro_hides_the_clock)
{
    const char *const definitions[] = {"#line 1 \"<generated>\"\n#define NOW",
                                       "%:define NOW",
                                       "#def\\\nine NOW",
                                       "#define N\\\r\nOW",
                                       "# /* c */ define NOW",
                                       "/* c\n */ #define NOW",
                                       "#\\\ndefine NOW",
                                       "\\\n#define \\\n NOW",
                                       "#define /* c\n */ NOW",
                                       "\f#\vdefine NOW"};
    for (size_t i = 0; i < COUNT_OF(definitions); i++) {
        put_file("late/h.h", format("%s __TIME__\n", definitions[i]));
        compile_new(&nvrtc_13, "k.cu", "*p = 1;");
        compile_new(&nvrtc_13, "k.cu", "*p = 1;");
        cr_expect(compile_new(&nvrtc_13, "k.cu", "*p = sizeof NOW;"), "%s", definitions[i]);
        cr_assert_eq(counter("bypass_clock"), (long long)i + 1, "%s", definitions[i]);
    }
}

Test(precompiled, some_prefixes_get_none)
{
    const char *const headers[] = {"#warning careful\n", "enum { size = sizeof __DATE__ };\n",
                                   "enum { size = sizeof __BASE_FILE__ };\n"};
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        put_file("late/h.h", headers[i]);
        cr_expect_not(is_used_the_third_time(&nvrtc_13, "k.cu", "*p = 1;"), "%s", headers[i]);
        kill_daemon(SIGTERM);
    }
}

Test(precompiled, they_stay_below_the_cap_and_leave_no_files)
{
    put_file("late/h.h", "\n");
    cr_assert(is_used_the_third_time(&nvrtc_13, "k.cu", "*p = 1;"));
    cr_expect_str_eq(must_run("ls ../tmp"), "");
    const char *sum_sizes = "find -L /proc/$(pgrep -P %d)/fd -type f -links 0 -size +1M "
                            "-printf '%%s\\n' | awk '{ sum += $1 } END { print sum + 0 }'";
    const long long size = strtoll(must_run(sum_sizes, daemon_pid()), NULL, 10);
    cr_assert_gt(size, 0);
    kill_daemon(SIGTERM);
    setenv("ACCD_PRECOMPILED_SIZE", format("%lld", size * 3 / 2), 1);
    cr_assert(is_used_the_third_time(&nvrtc_13, "k.cu", "*p = 1;"));
    for (int i = 0; i < 3; i++) {
        put_kernel("#define OTHER\n" PREFIX, "*p = 1;");
        cr_expect_eq(compile_as_plain(&nvrtc_13, "k.cu", OPTIONS), i == 2);
    }
    cr_expect_leq(strtoll(must_run(sum_sizes, daemon_pid()), NULL, 10), size * 3 / 2);
    cr_expect_not(compile_new(&nvrtc_13, "k.cu", "*p = 1;"));
}

static void cub_gets_one(const struct vendor *vendor)
{
    must_run("ln -s %s/../targets/*/include early; ln -s early/cccl late",
             path_folder(&test_arena, vendor_library(&nvrtc_13)));
    for (int i = 0; i < 3; i++) {
        put_kernel("#include <cub/block/block_reduce.cuh>\n",
                   "using reduce = cub::BlockReduce<long, 64>; "
                   "__shared__ reduce::TempStorage t; *p = reduce(t).Sum(*p);");
        /* A later NVRTC warns about these headers. */
        cr_expect_eq(compile_as_plain(vendor, "k.cu", OPTIONS " -w"), i == 2);
    }
}
VENDOR_TEST(precompiled, cub_gets_one, nvrtc_13)
VENDOR_TEST(precompiled, cub_gets_one, nvrtc_13_4)

Test(precompiled, hiprtc_gets_its_built_in_header)
{
    put_file("late/h.h", "#define VALUE 1\n");
    cr_assert(is_used_the_third_time(&hiprtc, "k.cu", "*p = sinf(*p) + VALUE;"));
    cr_expect(compile_new(&hiprtc, "other.cu", "*p == 1;"));
    put_file("late/h.h", "#define VALUE 2\n");
    cr_expect(compile_new(&hiprtc, "k.cu", "*p = VALUE;"));
    cr_expect_not(compile_as_plain(&hiprtc, "k.cu", OPTIONS " -DOTHER"));
    cr_expect_not(compile_new(&hiprtc, "k.cu", "*p = sinf();"));
}

Test(precompiled, so_does_a_compile_with_directives)
{
    need_compiler("gfx90a");
    for (int i = 0; i < 3; i++) {
        put_file("k.c", format("float value(void) { return %d.5f; }" VALUE_KERNEL, 1000 + i));
        origin_of("k.c --arch gfx90a -o k");
        await_idle_workers();
    }
    cr_expect_eq(counter("with_precompiled"), 1);
    must_run("ACCD_DISABLE=1 accdctl compile k.c --arch gfx90a -o plain && cmp k plain");
    /* The entry must not depend on the temporary folder in which the header was made. */
    expect_lacks(must_run("ASAN_OPTIONS=detect_leaks=0 strace -e trace=file accdctl compile k.c "
                          "--arch gfx90a -o k"),
                 "accd-work-");
}

Test(precompiled, a_prefix_ends_after_the_last_include_before_any_code)
{
    const char *const includes[] = {"#include <a.h>\n", " # /* c */ include \"/*.h\" // c\r\n",
                                    "#if A\n#include <a.h>\n#else\n#define B\n#endif\n"};
    const char *const others[] = {"\n", "// #include <a.h>\n", "/* c\n#include <a.h>\n*/\n",
                                  "#define A \\\n int a;\n", "#if A\n#endif\n"};
    const char *const ends[] = {"", "int a;\n#include <a.h>\n", "#include <unended.h>",
                                "#if A\n#include <a.h>\nint a;\n#endif\n", "/* unended\n"};
    struct random random = {{1, 2, 3}};
    for (int round = 0; round < 500; round++) {
        struct text source = {.arena = &test_arena};
        size_t expected = 0;
        for (size_t lines = random_below(&random, 8); lines > 0; lines--) {
            const bool is_include = random_below(&random, 3) == 0;
            text_puts(&source, is_include ? PICK(&random, includes) : PICK(&random, others));
            expected = is_include ? source.length : expected;
        }
        text_puts(&source, PICK(&random, ends));
        cr_assert_eq(prefix_length(source.data), expected, "%s", source.data);
    }
}
