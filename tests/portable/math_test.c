/* Device math: all of C99's compiles, and squares are multiplications. */
#include <math.h>
#include <stdlib.h>

#include "tests/gpu/math_calls.h"
#include "tests/support/modules.h"

SANDBOX_SUITE(math);

static void expect_every_call_builds(const char *arch, enum math_language language,
                                     const char *file)
{
    const math_call_list calls = math_calls(language);
    put_file(file, math_kernel(language, &calls));
    const char *log = must_run("accdctl compile %s --arch %s -o module", file, arch);
    cr_expect_str_empty(log, "%s", log);
    if (!equals(arch, "host")) {
        /* Each result is stored, at most two to an instruction. */
        cr_expect_geq(count_instructions(machine_code(arch, "module"), "STG|global_store"),
                      calls.count / 2);
        return;
    }
    void (*kernel)(double *, int) = host_symbol("module", "k");
    double *row = ARENA_NEW(&test_arena, double, calls.count);
    kernel(row, 1);
    cr_expect_eq(row[0], acos(1 / 16.0));
    for (size_t i = 0; i < calls.count; i++)
        cr_expect(isfinite(row[i]), "%s is %g", calls.items[i].text, row[i]);
}

EVERY_TARGET_TEST(math, all_of_c99_compiles_from_c)
{
    expect_every_call_builds(arch, MATH_C, "k.c");
}

EVERY_TARGET_TEST(math, all_of_c99_compiles_from_cxx)
{
    expect_every_call_builds(arch, MATH_CXX, "k.cpp");
}

EVERY_TARGET_TEST(math, nexttoward_sees_a_direction_that_a_float_cannot_hold)
{
    put_file("k.c",
             "#include <math.h>\n"
             "float value(void) { return nexttowardf(1000.5f, 1000.500000001); }" VALUE_KERNEL);
    must_run("accdctl compile k.c --arch %s -o module", arch);
    cr_expect(yields(arch, "module", nextafterf(1000.5f, 2000)));
}

/* The machine code of a kernel that stores each expression, of a double d or a float f. */
static const char *code_of(const char *arch, const char *file, const char *start,
                           const char *const *expressions)
{
    const bool is_opencl = ends_with(file, ".cl");
    struct text source = {.arena = &test_arena};
    text_printf(&source, "%1$s\n%2$s void k(%3$s double *doubles, %3$s float *floats)\n{\n", start,
                is_opencl ? "__kernel" : "__global__", is_opencl ? "__global" : "");
    for (size_t i = 0; expressions[i]; i++)
        text_printf(&source,
                    "    { const double d = doubles[%1$zu]; const float f = floats[%1$zu];\n"
                    "      doubles[%1$zu] = %2$s; (void)d; (void)f; }\n",
                    i, expressions[i]);
    text_puts(&source, "}\n");
    put_file(file, source.data);
    must_run("accdctl compile %s --arch %s -o module", file, arch);
    return machine_code(arch, "module");
}

/* The order of the instructions may differ. */
static void expect_same_work(const char *arch, const char *file, const char *start,
                             const char *const *powers, const char *const *products)
{
    const char *actual = code_of(arch, file, start, powers);
    const char *expected = code_of(arch, file, "", products);
    for (const char *const *kind = STRINGS("DMUL|v_mul_f64", "FMUL|mul_f32", "F2F|v_cvt",
                                           "FMA|ADD |MUFU|CALL|v_fma|v_add_f|v_cndmask|s_cbranch");
         *kind; kind++)
        cr_expect_eq(count_instructions(actual, *kind), count_instructions(expected, *kind),
                     "%s differ in %s:\n%s", *kind, file, actual);
    cr_expect_gt(count_instructions(actual, "DMUL|v_mul_f64"), 0);
}

static void expect_squares(const char *arch)
{
    expect_same_work(
        arch, "k.c", "#include <math.h>\n#define TWO 2",
        STRINGS("pow(d, 2)", "pow(d, 2.0)", "pow(f, TWO)", "powf(f, 2)", "powf(f, 2.0f)"),
        STRINGS("d * d", "d * d", "(double)f * f", "f * f", "f * f"));
    expect_same_work(
        arch, "k.cpp",
        "#include <cmath>\ntemplate <int N> double power(double x) { return pow(x, N); }",
        STRINGS("std::pow(d, 2)", "std::pow(d, 2.0)", "::pow(d, 2.f)", "pow(f, 2.0)", "pow(f, 2)",
                "pow(f, 2.f)", "power<2>(d)"),
        STRINGS("d * d", "d * d", "d * d", "(double)f * f", "f * f", "f * f", "d * d"));
    expect_same_work(arch, "k.cu", "", STRINGS("pow(d, 2.0)"), STRINGS("d * d"));
}

GPU_TEST(math, a_square_is_a_multiplication)
{
    expect_squares(arch);
}

Test(math, a_square_is_a_multiplication_with_other_releases_of_nvrtc)
{
    for (const char *const *name = STRINGS("ACCD_TEST_OTHER_NVRTC", "ACCD_TEST_NVRTC_13_4"); *name;
         name++) {
        const char *library = getenv(*name);
        need(library != NULL, *name);
        setenv("ACCD_NVRTC", library ? library : "", 1);
        expect_squares("sm_90");
    }
}

OPENCL_TEST(math, a_square_is_a_multiplication_in_opencl)
{
    expect_same_work(arch, "k.cl", "",
                     STRINGS("pow(d, 2)", "pow(d, 2.0)", "pow(f, 2)", "pow((float3)f, 2).z"),
                     STRINGS("d * d", "d * d", "f * f", "f * f"));
}

GPU_TEST(math, other_powers_are_still_computed)
{
    for (const char *const *power = STRINGS("pow(d, 2.5)", "pow(d, (double)f)", "powf(f, 2.001f)");
         *power; power++)
        cr_expect_gt(count_instructions(code_of(arch, "k.c", "", STRINGS(*power)), "FMA|v_fma"), 10,
                     "%s", *power);
}

GPU_TEST(math, a_users_pow_is_not_squared)
{
    put_file("k.cpp", "double pow(double x, double y) { return x + y; }\n"
                      "namespace my { float pow(float x, int n) { return x - n; } }\n"
                      "struct s { float pow(float x, float y) { return x * y; } };\n"
                      "float value() { return pow(1000.0, 2.0) + my::pow(10.5f, 2) + s().pow(7, "
                      "2); }" VALUE_KERNEL);
    must_run("accdctl compile k.cpp --arch %s -o module", arch);
    cr_expect(yields(arch, "module", 1002 + 8.5f + 14));
}

GPU_TEST(math, two_sources_may_both_square)
{
    put_file("a.c",
             "double other(double);\n"
             "__global__ void k(double *p) { p[0] = pow(p[0], 2.0); p[1] = other(p[1]); }\n");
    put_file("b.c", "double other(double x) { return pow(x, 2.0); }\n");
    must_run("accdctl compile a.c b.c --arch %s -o module", arch);
    const char *code = machine_code(arch, "module");
    cr_expect_geq(count_instructions(code, "DMUL|v_mul_f64"), 2);
    cr_expect_eq(count_instructions(code, "DFMA|v_fma_f64"), 0);
}

Test(math, fast_math_keeps_nvidias_fast_power)
{
    need_compiler("sm_90");
    put_file("k.c", "__global__ void k(float *p) { p[0] = powf(p[0], p[1]); }\n");
    must_run("accdctl compile k.c --arch sm_90 -o module -- -use_fast_math");
    const char *code = machine_code("sm_90", "module");
    cr_expect_eq(count_instructions(code, "MUFU.(LG2|EX2)"), 2);
    cr_expect_eq(count_instructions(code, "FFMA"), 0);
}

static void expect_value(const char *arch, const char *file, const char *source, float value)
{
    put_file(file, format("%s" VALUE_KERNEL, source));
    must_run("accdctl compile %s --arch %s -o module", file, arch);
    cr_expect(yields(arch, "module", value), "%s", source);
}

EVERY_TARGET_TEST(math, an_overload_for_a_wrapped_number_is_called)
{
    expect_value(arch, "k.cpp",
                 "#include <math.h>\nstruct area { double v; };\n"
                 "area sqrt(area a) { return area{a.v + 1000.25}; }\n"
                 "extern \"C\" float value() { return sqrt(area{81}).v; }",
                 1081.25f);
}

EVERY_TARGET_TEST(math, a_users_float_overload_gets_no_mixed_or_integer_arguments)
{
    expect_value(arch, "k.cpp",
                 "#include <cmath>\ninline float fmin(float, float) { return 5; }\n"
                 "inline float floor(float) { return 5; }\n"
                 "extern \"C\" float value() { return fmin(3.f, 2.25) + floor(1000); }",
                 1002.25f);
}

EVERY_TARGET_TEST(math, the_c_headers_may_be_included_with_c_linkage)
{
    expect_value(arch, "k.cpp",
                 "extern \"C\" {\n#include <assert.h>\n#include <math.h>\n#include <openacc.h>\n"
                 "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
                 "float value() { return fabs(-1000.25f); } }",
                 1000.25f);
}

EVERY_TARGET_TEST(math, a_static_variable_of_c_may_have_a_built_in_name)
{
    expect_value(arch, "k.c",
                 "static const float norm = 1000, min[1] = {0.25f};\n"
                 "float value(void) { return norm + 0.25f * (sizeof min / sizeof *min); }",
                 1000.25f);
}

Test(math, the_hosts_compiler_makes_no_call_of_a_users_function)
{
    need(run("command -v clang++").status == 0, "clang");
    for (const char *const *file = STRINGS("k.c", "k.cpp"); *file; file++) {
        put_file(
            *file,
            "#include <math.h>\nvolatile float zero;\nfloat floorf(float);\nfloat floorf(float x) "
            "{ return 7; }\n"
            "void sincos(double x, double *s, double *c) { *s = sin(x) + 1000; *c = cos(x); }\n"
            "#ifdef __cplusplus\nextern \"C\"\n#endif\nfloat value(void) { double s, c; "
            "sincos(zero, &s, &c); return s + c + (float)floor((double)zero); }");
        for (const char *const *compilers =
                 STRINGS("ACCD_CC=gcc ACCD_CXX=g++", "ACCD_CC=clang ACCD_CXX=clang++");
             *compilers; compilers++) {
            must_run("%s accdctl compile %s --arch host -o module", *compilers, *file);
            cr_expect(yields("host", "module", 1001), "%s with %s", *file, *compilers);
        }
    }
}
