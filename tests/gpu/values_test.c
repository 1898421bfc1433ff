/* Modules that are loaded on a real GPU compute the right values, on a miss and on a hit. */
#include <math.h>

#include "base/install.h"
#include "client/accd.h"
#include "tests/gpu/driver.h"
#include "tests/support/modules.h"

SANDBOX_SUITE(gpu);

enum { COUNT = 64 };

#define KERNEL                                                                      \
    "\n__global__ void k(float *p, int n) { if (threadIdx.x < n) p[threadIdx.x] = " \
    "f(p[threadIdx.x]); }\n"

/* No architecture is set, so this also tests that the machine's own is found. */
static accd_request *request_for(const char *name, const char *source)
{
    accd_request *request = accd_request_new();
    accd_request_add_source(request, name, source, strlen(source));
    return request;
}

static void expect_values(accd_request *request, float (*expected)(float))
{
    for (int round = 0; round < 2; round++) {
        accd_result *result = accd_compile(request);
        cr_assert_eq(accd_result_status(result), ACCD_OK, "%s", accd_result_log(result));
        cr_expect_eq(accd_result_origin(result), round ? ACCD_ORIGIN_HIT : ACCD_ORIGIN_MISS);
        float data[COUNT];
        for (int i = 0; i < COUNT; i++)
            data[i] = (float)i + 1;
        driver_run(accd_result_module(result, NULL), "k", data, COUNT, COUNT);
        for (int i = 0; i < COUNT; i++) {
            const float wanted = expected((float)i + 1);
            cr_assert_float_eq(data[i], wanted, fabsf(wanted) * 1e-6f, "f(%d) is %.9g, not %.9g",
                               i + 1, (double)data[i], (double)wanted);
        }
        accd_result_free(result);
    }
    accd_request_free(request);
}

static float tripled(float x)
{
    return 3 * x;
}

static float inverse_root(float x)
{
    return 1 / sqrtf(x);
}

#define CANDIDATES                                                                                \
    "float f(float x) { return -1; }\nfloat wrong(float x) { return -2; }\nfloat right(float x) " \
    "{ return 3 * x; }" KERNEL

Test(gpu, the_clause_for_this_vendor_applies)
{
    const char *source =
        format("#pragma acc routine seq dtype(*) bind(wrong) dtype(%s) bind(right)\n" CANDIDATES,
               driver_open());
    expect_values(request_for("k.c", source), tripled);
}

Test(gpu, a_binding_from_the_request_applies)
{
    accd_request *request = request_for("k.c", CANDIDATES);
    accd_request_add_binding(request, "f", "right", driver_open());
    expect_values(request, tripled);
}

Test(gpu, the_device_library_is_called)
{
    driver_open();
    expect_values(
        request_for("k.c",
                    "#pragma acc routine seq dtype(nvidia) bind(\"__nv_rsqrtf\") dtype(radeon) "
                    "bind(\"__ocml_rsqrt_f32\")\nfloat f(float x) { return -1; }" KERNEL),
        inverse_root);
}

Test(gpu, structs_reach_an_overload_in_another_source)
{
    driver_open();
    static const char other[] =
        "struct pair { double a; int b; };\nnamespace lib { float scale(float) { return -2; }\n"
        "__noinline__ pair scale(pair p, const float &by) { return {p.a * by, p.b + 1}; } }";
    accd_request *request = request_for(
        "k.cpp", "struct pair { double a; int b; };\n#pragma acc routine seq bind(lib::scale)\n"
                 "pair g(pair p, const float &) { return p; }\nfloat f(float x) { pair r = g({x, "
                 "1}, 1.5f); return r.a * r.b; }\n"
                 "extern \"C\"" KERNEL);
    accd_request_add_source(request, "other.cu", other, strlen(other));
    expect_values(request, tripled);
}

Test(gpu, c_variables_in_another_source_are_read)
{
    driver_open();
    static const char other[] = "const float scale = 1.5f;\nint factors[] = {2, 2};\n";
    accd_request *request =
        request_for("k.c", "extern const float scale;\nextern int factors[2];\n"
                           "float f(float x) { return x * scale * factors[(int)x % 2]; }" KERNEL);
    accd_request_add_source(request, "other.c", other, strlen(other));
    expect_values(request, tripled);
}

Test(gpu, ptx_loads)
{
    if (!equals(driver_open(), "nvidia"))
        cr_skip_test("needs an NVIDIA GPU");
    accd_request *request = request_for("k.c", "#pragma acc routine seq bind(right)\n" CANDIDATES);
    accd_request_set_format(request, ACCD_FORMAT_PTX);
    expect_values(request, tripled);
}

static float (*on_host)(float);

static float as_on_host(float x)
{
    return on_host(x);
}

Test(gpu, c_gives_the_same_values_as_on_the_host)
{
    driver_open();
    /* The subtraction leaves only what sqrt computes beyond a float's precision. */
    static const char source[] =
        "#include <float.h>\n#include <limits.h>\n#include <math.h>\n#include <stdint.h>\n#include "
        "<string.h>\n"
        "static const float table[] = {1.5f, INFINITY, NAN, FLT_MAX};\n#pragma acc routine "
        "seq\nfloat f(float x)\n{\n"
        "    uint32_t bits;\n    memcpy(&bits, &x, sizeof bits);\n    const float entry = "
        "table[(int)x % 4];\n"
        "    return 1e7 * (sqrt(x) - (float)sqrt(x)) + M_PI + (bits >> 23) + !!isinf(entry) + 2 * "
        "!!isnan(entry) + INT_MAX % (int)x;\n}\n"
        "#if ACCD_DEVICE_KIND == ACCD_KIND_GPU" KERNEL "#endif\n";
    put_file("k.c", source);
    must_run("accdctl compile k.c --arch host -o k.so");
    on_host = host_symbol("k.so", "f");
    expect_values(request_for("k.c", source), as_on_host);
}

Test(gpu, the_example_normalises_vectors)
{
    driver_open();
    must_run("accdctl compile '%s' -o module", install_path(&test_arena, "tests/normalize.c"));
    float vectors[] = {3, 0, 4, 0, -2, 0};
    const float expected[] = {0.6f, 0, 0.8f, 0, -1, 0};
    driver_run(get_file("module").data, "normalize", vectors, COUNT_OF(vectors), 2);
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        cr_expect_float_eq(vectors[i], expected[i], 1e-6f);
}
