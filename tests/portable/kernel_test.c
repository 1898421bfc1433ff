/* ACCD_KERNEL: one kernel for every target. */
#include "tests/support/modules.h"
#include "tests/support/random.h"

SANDBOX_SUITE(kernel);

#define INCLUDE "#include <accd/kernel.h>\n"

static const char *warning_options(const char *arch)
{
    return is_nvidia(arch) ? "" : "-Wall -Wextra -Wshadow";
}

static void build(const char *arch, const char *file, const char *source)
{
    put_file(file, source);
    const char *log =
        must_run("accdctl compile %s --arch %s -o module -- %s", file, arch, warning_options(arch));
    cr_expect_str_empty(log, "%s", log);
}

EVERY_TARGET_TEST(kernel, has_its_plain_name_in_c_and_cxx)
{
    for (const char *const *file = STRINGS("k.c", "k.cpp"); *file; file++) {
        build(arch, *file,
              INCLUDE
              "ACCD_KERNEL(saxpy, i, n, (float, a), (const float *, x), (float *, y), (int, n))\n"
              "{\n    y[i] += a * x[i];\n}\n");
        if (!equals(arch, "host")) {
            const char *symbols = must_run("readelf -sW module");
            expect_contains(symbols, is_nvidia(arch) ? " saxpy\n" : " saxpy.kd\n");
            const char *code = machine_code(arch, "module");
            cr_expect_eq(count_instructions(code, "FFMA|v_fmac?_f32"), 1, "%s", code);
            cr_expect_eq(count_instructions(code, "MUFU|s_swappc|v_rcp"), 0, "%s", code);
            /* For a launch that is too small. */
            cr_expect_eq(count_instructions(code, "CALL|s_trap"), 1, "%s", code);
            continue;
        }
        void (*saxpy)(float, const float *, float *, int) = host_symbol("module", "saxpy");
        float y[] = {1, 1, 1, 1};
        saxpy(2, (const float[]){1, 2, 3, 4}, y, 3);
        cr_expect_arr_eq(y, ((const float[]){3, 5, 7, 1}), sizeof y);
    }
}

Test(kernel, runs_its_body_once_for_each_index_on_the_host)
{
    enum { SLOTS = 200 };
    /* On a GPU, no thread sees another's change to a parameter, and `return` ends only one. */
    build("host", "k.c",
          INCLUDE
          "ACCD_KERNEL(k, at, rows * columns, (long *, visits), (int, rows), (short, columns), "
          "(int, skipped))\n"
          "{\n    if (at == skipped)\n        return;\n    visits += at;\n    rows = 0;\n"
          "    *visits += at + 1 + rows;\n}\n");
    void (*kernel)(long *, int, short, int) = host_symbol("module", "k");
    struct random random = {{8, 8, 8}};
    for (int round = 0; round < 200; round++) {
        const int rows = (int)random_below(&random, 16) - 2;
        const short columns = (short)random_below(&random, 14);
        const int skipped = (int)random_below(&random, 20);
        long visits[SLOTS] = {0};
        kernel(visits, rows, columns, skipped);
        for (int i = 0; i < SLOTS; i++)
            cr_assert_eq(visits[i], i < rows * columns && i != skipped ? i + 1 : 0);
    }
}

EVERY_TARGET_TEST(kernel, adds_atomically)
{
    build(arch, "k.c",
          INCLUDE "ACCD_KERNEL(k, i, 10, (int *, a), (unsigned long long *, b), (double *, c), "
                  "(float *, d))\n"
                  "{\n    ACCD_ATOMIC_ADD(a, -1L);\n    ACCD_ATOMIC_ADD(b, i);\n"
                  "    ACCD_ATOMIC_ADD(c, 0.25f);\n    ACCD_ATOMIC_ADD(d + 0, 2);\n}\n");
    if (!equals(arch, "host")) {
        cr_expect_geq(count_instructions(machine_code(arch, "module"), "RED|ATOM|global_atomic"),
                      4);
        return;
    }
    void (*kernel)(int *, unsigned long long *, double *, float *) = host_symbol("module", "k");
    int a = 100;
    unsigned long long b = 0;
    double c = 0;
    float d = 0;
    kernel(&a, &b, &c, &d);
    cr_expect(a == 90 && b == 45 && c == 2.5 && d == 20, "%d %llu %g %g", a, b, c, (double)d);
}

EVERY_TARGET_TEST(kernel, takes_32_parameters_and_calls_bound_routines)
{
    struct text source = {.arena = &test_arena};
    text_puts(&source,
              INCLUDE "float fast(void) { return 2000.5f; }\n#pragma acc routine seq bind(fast)\n"
                      "float plain(void) { return 1000.5f; }\nACCD_KERNEL(k, i, 1");
    for (int i = 0; i < 31; i++)
        text_printf(&source, ", (int, unused%d)", i);
    text_puts(&source, ", (float *, p))\n{\n    p[i] = plain();\n}\nfloat value(void)\n{\n"
                       "    float result = 0;\n#if ACCD_DEVICE_KIND == ACCD_KIND_CPU\n    k(");
    for (int i = 0; i < 31; i++)
        text_puts(&source, "0, ");
    text_puts(&source, "&result);\n#endif\n    return result;\n}\n");
    build(arch, "k.c", source.data);
    cr_expect(yields(arch, "module", equals(arch, "host") ? 1000.5f : 2000.5f));
}

EVERY_TARGET_TEST(kernel, cannot_steer_its_loop)
{
    for (const char *const *misuse = STRINGS("break;", "i++;"); *misuse; misuse++) {
        put_file("k.c", format(INCLUDE "ACCD_KERNEL(k, i, n, (int, n))\n{\n    %s\n}\n", *misuse));
        const struct ran ran = run("accdctl compile k.c --arch %s -o module", arch);
        cr_expect_eq(ran.status, 1);
        expect_contains(ran.output, "k.c:4:");
    }
}

Test(kernel, heavy_math_spills_no_registers_on_amd)
{
    need_compiler("gfx90a");
    build("gfx90a", "k.c",
          INCLUDE
          "ACCD_KERNEL(k, i, n, (double *, p), (int, n))\n"
          "{\n    p[i] = lgamma(p[i]) + sin(p[i + 1]) + erfc(p[i + 2]) + pow(p[i], p[0]);\n}\n");
    cr_expect_eq(count_instructions(machine_code("gfx90a", "module"), "(buffer|scratch)_store"), 0);
}
