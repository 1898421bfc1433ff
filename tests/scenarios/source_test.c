/* C and C++ as people write and save them, on every target. */
#include "tests/support/modules.h"

SANDBOX_SUITE(source);

static void expect_value(const char *arch, const char *file, const char *source, float value)
{
    put_file(file, format("%s" VALUE_KERNEL, source));
    const char *log = must_run("accdctl compile '%s' --arch %s -o module", file, arch);
    cr_expect_str_empty(log, "%s warns:\n%s", file, log);
    cr_expect(yields(arch, "module", value), "%s does not give %g", file, (double)value);
}

EVERY_TARGET_TEST(source, c_headers)
{
    expect_value(
        arch, "headers.c",
        "#include <assert.h>\n#include <float.h>\n#include <inttypes.h>\n#include <limits.h>\n"
        "#include <math.h>\n#include <openacc.h>\n#include <stdalign.h>\n#include <stdbool.h>\n"
        "#include <stddef.h>\n#include <stdint.h>\n#include <stdio.h>\n#include "
        "<stdlib.h>\n#include <string.h>\n"
        "struct s { char c; double d; };\n"
        "static_assert(offsetof(struct s, d) == 8 && alignof(int64_t) == 8, \"\");\n"
        "static_assert(INT_MAX == INT32_MAX && UINT64_MAX == SIZE_MAX && LLONG_MIN < 0 && CHAR_BIT "
        "== 8, \"\");\n"
        "static const float limits[] = {FLT_MAX, INFINITY, NAN, HUGE_VALF, FLT_EPSILON};\n"
        "#pragma acc routine seq\nfloat more(float x, int n)\n{\n    char text[8];\n    assert(n > "
        "0);\n"
        "    memset(text, 0, sizeof text);\n    memcpy(text, &x, 4);\n    float *heap = "
        "malloc(4);\n    free(heap);\n"
        "    if (isnan(x) || isinf(x) || !isfinite(x) || signbit(x))\n        printf(\"%\" PRId64, "
        "(int64_t)n);\n"
        "    return limits[n] + strlen(text) + abs(n) + powf(x, 3) + erf(x) + DBL_MAX;\n}\n"
        "float value(void) { bool yes = true; return (float)M_PI * yes * "
        "(acc_on_device(acc_device_host) + "
        "acc_on_device(acc_device_not_host)); }",
        3.14159265f);
}

EVERY_TARGET_TEST(source, cxx_headers)
{
    expect_value(
        arch, "headers.cpp",
        "#include <cassert>\n#include <cfloat>\n#include <climits>\n#include <cmath>\n#include "
        "<cstddef>\n"
        "#include <cstdint>\n#include <cstdio>\n#include <cstdlib>\n#include <cstring>\n"
        "static_assert(sizeof(std::sqrt(1.0f)) == 4 && sizeof(std::uint16_t) == 2, \"\");\n"
        "extern \"C\" float value() { return std::fabs(-1234.5f) + std::size_t(0); }",
        1234.5f);
}

EVERY_TARGET_TEST(source, c_keeps_its_meaning)
{
    expect_value(arch, "dialect.c",
                 "#include <math.h>\n#ifdef __cplusplus\n#error this is C\n#endif\n"
                 "typedef struct { float x, y, z; } float3;\nfloat sqrtf(float);\n"
                 "static float3 make_float3(int x, double y) { return (float3){.x = x, .y = y}; }\n"
                 "static int min(int a, int b) { return a < b ? a : b; }\n"
                 "static float first(int n, const float a[restrict static n], void *this)\n"
                 "{\n    register const float *new = this;\n    _Bool class = n;\n    return a[0] "
                 "+ new[0] * class;\n}\n"
                 "float value(void)\n{\n    float one[] = {1};\n"
                 "    return 1000 * sizeof(sqrt(1.0f)) + 100 * sizeof('a') + first(1, one, one) +\n"
                 "           make_float3(min(10, 20), 0.5).x + (float3){0, 0.25f, 0}.y;\n}",
                 8412.25f);
}

EVERY_TARGET_TEST(source, c_idioms)
{
    put_file("other.cpp", "static float sqrt(float x, int) { return x; }\nfloat other(float x) { "
                          "return sqrt(x, 1); }\n");
    put_file(
        "k.c",
        "#include <math.h>\nstruct vec { float x; };\nstatic const float *cursor;\nint device;\n"
        "static int set(struct vec *vec) { *vec = (struct vec){0.5f}; }\n"
        "static float apply(float (*round)(float), void *v) { float *a = v, *b = v; cursor = a; "
        "return round(*b); }\n"
        "static float same(float x) { return x; }\n"
        "float value(void) { struct vec v; set(&v); device = 1;\n"
        "return 1000 * sizeof((sqrt)(1.f)) + 10 * sizeof(j0(1.f)) + apply(same, &v) + "
        "(float)(const struct vec){2}.x; }" VALUE_KERNEL);
    must_run("accdctl compile k.c other.cpp --arch %s  -o k", arch);
    cr_expect(yields(arch, "k", 8082.5f));
}

GPU_TEST(source, a_kernel_is_never_renamed)
{
    put_file("k.c", "\n__global__ void xor(int *p) { *p ^= 1; }\n");
    expect_contains(run("accdctl compile k.c --arch %s -o k", arch).output,
                    "k.c:2: error: the kernel 'xor' cannot keep its name");
}

EVERY_TARGET_TEST(source, target_macros)
{
    const char *vendor = is_nvidia(arch) ? "NVIDIA" : equals(arch, "host") ? "HOST" : "AMD";
    const char *number = is_nvidia(arch)        ? "900"
                         : equals(arch, "host") ? "ACCD_ARCH_HOST"
                                                : "0x90a";
    expect_value(arch, "macros.c",
                 format("#if ACCD_DEVICE_VENDOR == ACCD_VENDOR_%s && ACCD_DEVICE_ARCH == %s && "
                        "ACCD_DEVICE_KIND\n"
                        "float value(void) { return 77.5f; }\n#endif",
                        vendor, number),
                 77.5f);
}

EVERY_TARGET_TEST(source, files_as_editors_save_them)
{
    put_file("dossier é/en-tête.h",
             "\xef\xbb\xbf#pragma once\r\n#define PART 500.5f \\\r\n + 1 /* \xff */\r\n"
             "#pragma acc routine \\\r\n seq\r\nstatic float part(void) { return PART; }\r\n");
    expect_value(
        arch, "dossier é/\"odd\" name.c",
        "\xef\xbb\xbf#include \"en-tête.h\"\r\n#include \"en-tête.h\"\r\n// caf\xe9 \xff\r\n"
        "\t #  pragma\tacc  routine\t( part )seq ,dtype ( * )\r\n"
        "#ifdef __clang__\r\n#pragma clang diagnostic ignored "
        "\"-Winvalid-source-encoding\"\r\n#endif\r\n"
        "float value(void) { return part() + (unsigned char)\"\xff\"[0]; }\r",
        756.5f);
    cr_assert_eq(file_write("wide.c", "\xff\xfei\0n\0t\0", 8), 0);
    expect_contains(run("accdctl compile wide.c --arch %s -o module", arch).output,
                    "wide.c: error: this is not text");
}

EVERY_TARGET_TEST(source, errors_name_the_users_file_and_line)
{
    put_file("lib/h.h",
             "\n#define TWO \\\n 2\nstatic int broken(void) { return TWO + missing; }\n");
    put_file(
        "k.c",
        "#warning early\n#pragma acc routine seq bind(g)\nfloat f(float x)\n{\n    return x;\n}\n"
        "#include \"lib/h.h\"\nfloat g(float x) { return broken() + absent; }\n");
    const struct ran ran = run("accdctl compile k.c --arch %s -o module", arch);
    cr_expect_eq(ran.status, 1);
    expect_contains(ran.output, "k.c:1:");
    expect_contains(ran.output, "lib/h.h:4:");
    expect_contains(ran.output, "k.c:8:");
    expect_lacks(ran.output, "cannot bind");

    put_file("k.c", "\n#include \"nowhere.h\"\n");
    expect_contains(run("accdctl compile k.c --arch %s -o module", arch).output, "k.c:2:");
}

EVERY_TARGET_TEST(source, a_parent_folder_is_the_sources_own)
{
    /* The compiler's copy of the source is below TMPDIR, which other users can write to. */
    for (const char *folder = "a/b/c/"; *folder; folder += 2)
        put_file(format("%s/%sh.h", getenv("TMPDIR"), folder + 2), "#error planted\n");
    put_file("h.h", "#define VALUE 61.5f\n");
    expect_value(arch, "a/b/c/k.c",
                 "#include \"../../../h.h\"\nfloat value(void) { return VALUE; }", 61.5f);
}

Test(source, nvidia_has_three_formats)
{
    need_compiler("sm_90");
    put_file("k.c", "float value(void) { return 5; }" VALUE_KERNEL);
    must_run("accdctl compile k.c --arch sm_90a -o k.ptx -- -O3 -std=c11");
    cr_expect(starts_with(get_file("k.ptx").data, "\177ELF"),
              "the name of the output does not choose its format");
    must_run("accdctl compile k.c --arch sm_90 --emit ptx -o k.ptx");
    const struct text ptx = get_file("k.ptx");
    expect_contains(ptx.data, ".target sm_90\n");
    cr_expect_eq(strlen(ptx.data), ptx.length);
    must_run("accdctl compile k.c --arch sm_90 --emit ltoir -o k.ltoir");
    cr_expect(starts_with(get_file("k.ltoir").data, "\xed\x43\x4e\x7f"));
    cr_expect_eq(counter("entries"), 3);
    expect_contains(run("accdctl compile k.c --arch host --emit ptx -o k").output, "NVIDIA only");
}

GPU_TEST(source, the_architecture_is_checked)
{
    put_file("k.c", "");
    const struct ran ran =
        run("accdctl compile k.c --arch %s -o k", is_nvidia(arch) ? "sm_299" : "gfx999");
    cr_expect_eq(ran.status, 1);
    expect_contains(ran.output, is_nvidia(arch) ? "--gpu-architecture" : "does not know gfx999");
    expect_contains(run("accdctl compile k.c --arch %s -o k -- -arch=sm_80", arch).output,
                    "give the architecture to accd");
}

EVERY_TARGET_TEST(source, a_missing_function_is_an_error_at_its_declaration)
{
    put_file("other.c", "");
    static const char *const sources[] = {"k.c", "k.cpp", "k.cpp other.c"};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        put_file(i ? "k.cpp" : "k.c",
                 "\nfloat missing(float);\nfloat value(void) { return missing(1); }" VALUE_KERNEL);
        const struct ran ran = run("accdctl compile %s --arch %s -o k", sources[i], arch);
        cr_expect_eq(ran.status, 1);
        expect_contains(ran.output, ":2: error: 'missing' is used, but no source defines it");
    }
}

EVERY_TARGET_TEST(source, c_variables_are_shared_between_sources)
{
    put_file("data.c", "const float scale = 12.25f;\nstruct pair { int a, b; };\nint counter;\n");
    put_file("k.c", "extern const float scale;\nextern int counter;\nstatic int calls = 0;\n"
                    "float value(void) { counter += ++calls; return scale; }" VALUE_KERNEL);
    cr_expect_str_empty(must_run("accdctl compile k.c data.c --arch %s -o k", arch));
    const struct text module = get_file("k");
    cr_expect(memmem(module.data, module.length, &(float){12.25f}, sizeof(float)) != NULL);
    cr_expect_eq(run("accdctl compile k.c --arch %s -o k", arch).status, 1, "nothing defines them");
    cr_expect_eq(run("accdctl compile k.c /dev/null --arch %s -o k", arch).status, 1);
    must_run("echo 'extern int unused;' | cat - k.c data.c > one.c && accdctl compile one.c --arch "
             "%s -o k",
             arch);
}

EVERY_TARGET_TEST(source, math_takes_integers_and_classifies)
{
    static const char use[] = "float value(void) { return 1000 * (fpclassify(1e-40f) == "
                              "FP_SUBNORMAL) + 100 * !!isnormal(1e-40) + "
                              "10 * !!isgreater(2.f, 1) + !!isunordered(NAN, 1.f) + "
                              "!!islessgreater(NAN, 1.f) + floor(2) + fmax(0.25f, 0); }";
    expect_value(arch, "k.c", format("#include <math.h>\n%s", use), 1113.25f);
    expect_value(arch, "k.cpp",
                 format("#include <cmath>\nusing namespace std;\nextern \"C\" %s", use), 1113.25f);
}

GPU_TEST(source, kernel_templates_can_be_instantiated)
{
    put_file("k.cu", "#include <cuda_runtime.h>\n#include <hip/hip_runtime.h>\n"
                     "template <int N> __global__ void k(float *p) { *p = N + 0.25f; }\n"
                     "template __global__ void k<33>(float *);\nfloat later() { return 44.25f; }\n"
                     "template <> __global__ void k<0>(float *p) { *p = later(); }\n");
    must_run("accdctl compile k.cu --arch %s -o k", arch);
    cr_expect(yields(arch, "k", 33.25f) && yields(arch, "k", 44.25f));
}
