/* On a real GPU, the values show which variant runs, and that prefetches change nothing. */
#include "base/install.h"
#include "tests/gpu/driver.h"
#include "tests/support/modules.h"

SANDBOX_SUITE(gpu_variants);

enum { COUNT = 64 };

#define OMP "\n#pragma omp "
#define KERNEL                                                                                   \
    "\nextern \"C\" __global__ void k(float *p, int n) { if (threadIdx.x < n) p[threadIdx.x] = " \
    "f(p[threadIdx.x]); }\n"

/* Runs `k` on the numbers from 1, for the machine's own architecture. */
static void expect_multiples(const char *source, const char *options, float factor)
{
    put_file("k.cpp", source);
    must_run("accdctl compile k.cpp -o module %s", options);
    float data[COUNT];
    for (int i = 0; i < COUNT; i++)
        data[i] = (float)i + 1;
    driver_run(get_file("module").data, "k", data, COUNT, COUNT);
    for (int i = 0; i < COUNT; i++)
        cr_assert_eq(data[i], factor * (float)(i + 1), "f(%d) is %g", i + 1, (double)data[i]);
}

Test(gpu_variants, the_highest_score_runs_unless_there_is_a_binding)
{
    const bool is_on_nvidia = equals(driver_open(), "nvidia");
    const char *source =
        "float gpu(float x) { return 2 * x; }\nfloat nvidia(float x) { return 3 * x; }\n"
        "float amd(float x) { return 4 * x; }\nfloat scored(float x) { return 5 * x; }" OMP
        "declare variant(gpu) match(device={kind(gpu)})" OMP
        "declare variant(nvidia) match(device={arch(nvptx)})" OMP
        "declare variant(amd) match(device={arch(amdgcn)})" OMP
        "declare variant(scored) match(user={condition(score(9): WANTED)})\n"
        "float f(float x) { return -1; }" KERNEL;
    expect_multiples(source, "-DWANTED=0", is_on_nvidia ? 3 : 4);
    expect_multiples(source, "-DWANTED=1", 5);
    expect_multiples(source, "-DWANTED=1 --bind f=gpu", 2);
}

Test(gpu_variants, a_block_replaces_one_overload_of_a_built_in_function)
{
    driver_open();
    expect_multiples("#include <math.h>" OMP "begin declare variant match(device={kind(gpu)})\n"
                     "double fabs(double x) { return -10 * x; }" OMP "end declare variant\n"
                     "float f(float x) { return fabs((double)-x) + fabs(-x); }" KERNEL,
                     "", 11);
}

Test(gpu_variants, a_built_in_name_is_the_users_until_it_is_handed_over)
{
    driver_open();
    const char *source =
        "#if HANDED" OMP "declare variant(__nv_rnorm3d) match(device={arch(nvptx)})" OMP
        "declare variant(__ocml_rlen3_f64) match(device={arch(amdgcn)})\n#endif\n"
        "double rnorm3d(double a, double b, double c) { return 7; }\n"
        "float f(float x) { return x * (float)rnorm3d(0, 0, 4); }" KERNEL;
    expect_multiples(source, "-DHANDED=0", 7);
    expect_multiples(source, "-DHANDED=1", 0.25f);
}

Test(gpu_variants, prefetches_change_nothing_wherever_they_point)
{
    driver_open();
    const char *source =
        "__constant__ float fixed[2] = {1, 2};\n"
        "extern \"C\" __global__ void k(float *p, int n) {\n__shared__ float tile[64];\n"
        "const int i = threadIdx.x;\nfloat local[3] = {p[i], p[i], p[i]};\n"
        "float *none = n < 0 ? p : nullptr;\ntile[i] = p[i];\n"
        "#pragma acc cache(%s)\n"
        "p[i] = tile[i] * fixed[n > 0] + local[i %% 3]; }";
    for (const char *const *list =
             STRINGS("readonly: p[i:n], fixed[0:2]", "tile[i:64]", "local[i % 3:2]", "none[i:4]",
                     "p[1L << 40:256]", "p[-(1L << 50):1]", "tile[i + 100000:4], tile[-100000]",
                     "local[i + 1000000:4]", "fixed[i + 100000:4]");
         *list; list++) {
        cr_log_info("cache(%s)", *list);
        expect_multiples(format(source, *list), "", 3);
    }
}

Test(gpu_variants, the_example_library_agrees_with_the_host)
{
    driver_open();
    const char *example = install_path(&test_arena, "tests/portable-example/shade.c");
    must_run("accdctl compile '%s' -o module && accdctl compile '%s' --arch host -o host.so",
             example, example);
    float (*brightness)(const float *, unsigned) = host_symbol("host.so", "brightness");
    float points[][4] = {{0, 0, 0.75f, 255}, {1, 2, 2, 100}, {-3, 0.5f, 4, 7}};
    float expected[COUNT_OF(points)];
    for (size_t i = 0; i < COUNT_OF(points); i++)
        expected[i] = brightness(points[i], (unsigned)points[i][3] * 0x010101);
    driver_run(get_file("module").data, "shade", points[0], 4 * COUNT_OF(points), COUNT_OF(points));
    for (size_t i = 0; i < COUNT_OF(points); i++)
        cr_expect_float_eq(points[i][3], expected[i], expected[i] * 1e-5f);
}
