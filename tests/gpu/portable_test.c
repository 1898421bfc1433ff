/* Portable kernels, device math and OpenCL C give the right values on a real GPU. */
#include <math.h>

#include "base/install.h"
#include "client/accd.h"
#include "tests/gpu/driver.h"
#include "tests/gpu/math_calls.h"
#include "tests/support/modules.h"

SANDBOX_SUITE(gpu_portable);

enum { COUNT = 64 };

static const void *module_of(const char *name, const char *source)
{
    put_file(name, source);
    must_run("accdctl compile %s -o module", name);
    return get_file("module").data;
}

enum { INDEXES = 1000, SLOTS = 1100 };

static const void *visiting_module(void)
{
    driver_open();
    return module_of("k.c", "#include <accd/kernel.h>\n"
                            "ACCD_KERNEL(k, i, n, (int *, visits), (int, n))\n"
                            "{\n    if (i == 7)\n        return;\n"
                            "    ACCD_ATOMIC_ADD(&visits[i], 1 + i);\n}\n");
}

Test(gpu_portable, a_launch_with_too_few_threads_fails)
{
    /* HIP ends the process. */
    if (!equals(driver_open(), "nvidia"))
        cr_skip_test("needs an NVIDIA GPU");
    int visits[SLOTS] = {0};
    cr_expect(!driver_try_launch(visiting_module(),
                                 (struct launch){"k", {3, 1, 1}, {333, 1, 1}, INDEXES}, visits,
                                 sizeof visits));
}

Test(gpu_portable, a_kernel_visits_each_index_once_in_any_launch_shape)
{
    const void *module = visiting_module();
    static const struct launch launches[] = {{"k", {INDEXES, 1, 1}, {1, 1, 1}, INDEXES},
                                             {"k", {8, 1, 1}, {128, 1, 1}, INDEXES},
                                             {"k", {2, 5, 5}, {2, 5, 2}, INDEXES},
                                             {"k", {7, 5, 3}, {8, 4, 2}, INDEXES},
                                             {"k", {4, 1, 1}, {64, 1, 1}, 0},
                                             {"k", {4, 1, 1}, {64, 1, 1}, -1}};
    for (size_t shape = 0; shape < COUNT_OF(launches); shape++) {
        int visits[SLOTS] = {0};
        driver_launch(module, launches[shape], visits, sizeof visits);
        for (int i = 0; i < SLOTS; i++)
            cr_assert_eq(visits[i], i < launches[shape].count && i != 7 ? 1 + i : 0,
                         "shape %zu left %d at %d", shape, visits[i], i);
    }
}

static void expect_math_as_on_host(enum math_language language, const char *name)
{
    driver_open();
    const math_call_list calls = math_calls(language);
    const void *module = module_of(name, math_kernel(language, &calls));
    double *on_gpu = ARENA_NEW(&test_arena, double, calls.count *COUNT);
    driver_launch(module, (struct launch){"k", {1, 1, 1}, {COUNT, 1, 1}, COUNT}, on_gpu,
                  calls.count * COUNT * sizeof *on_gpu);

    must_run("accdctl compile %s --arch host -o k.so", name);
    void (*kernel)(double *, int) = host_symbol("k.so", "k");
    double *on_host = ARENA_NEW(&test_arena, double, calls.count *COUNT);
    kernel(on_host, COUNT);
    for (size_t i = 0; i < calls.count * COUNT; i++) {
        const struct math_call *call = &calls.items[i % calls.count];
        const double allowed = starts_with(call->text, "next") || strstr(call->text, "::next")
                                   ? 0
                                   : (call->is_float ? 2e-6 : 1e-14) * (1 + fabs(on_host[i]));
        cr_expect(fabs(on_gpu[i] - on_host[i]) <= allowed, "%s in row %zu is %.17g, not %.17g",
                  call->text, i / calls.count, on_gpu[i], on_host[i]);
    }
}

Test(gpu_portable, math_in_c_gives_the_hosts_values)
{
    expect_math_as_on_host(MATH_C, "k.c");
}

Test(gpu_portable, math_in_cxx_gives_the_hosts_values)
{
    expect_math_as_on_host(MATH_CXX, "k.cpp");
}

static void count_up(float *data, size_t count)
{
    for (size_t i = 0; i < count; i++)
        data[i] = (float)i + 1;
}

Test(gpu_portable, powers_are_right_beside_squares)
{
    driver_open();
    static const char source[] =
        "#include <accd/kernel.h>\n#include <cmath>\n"
        "ACCD_KERNEL(k, i, n, (float *, p), (int, n))\n{\n    const float x = p[i];\n"
        "    p[i] = pow(-x, 2) + powf(x, 2) + pow((double)x, 2.0) + pow(x, (int)i % 4) +\n"
        "           pow(x, (float)(i % 4)) + pow((double)x, 0.5 * (i % 6));\n}\n";
    float data[COUNT];
    count_up(data, COUNT);
    driver_run(module_of("k.cpp", source), "k", data, COUNT, COUNT);
    for (int i = 0; i < COUNT; i++) {
        const double x = i + 1;
        const double wanted = 3 * x * x + 2 * pow(x, i % 4) + pow(x, 0.5 * (i % 6));
        cr_expect_float_eq(data[i], wanted, wanted * 2e-6, "%g gives %.9g", x, (double)data[i]);
    }
}

/* A machine with a GPU often has no Clang, so scripts/pack-gpu-tests brings the modules along. */
static const void *opencl_module(const char *kind)
{
    accd_request *request = accd_request_new();
    accd_request_add_source(request, "empty.c", "", 0);
    accd_result *result = accd_compile(request);
    const char *arch = format("%s", accd_result_arch(result));
    accd_result_free(result);
    accd_request_free(request);
    const char *packed = install_path(&test_arena, format("tests/opencl/%s.%s", arch, kind));
    if (access(packed, F_OK) == 0)
        return get_file(packed).data;
    need_opencl(arch);
    must_run("accdctl compile '" SOURCE_FOLDER "/tests/gpu/kernels.cl' --emit %s -o module", kind);
    return get_file("module").data;
}

static void expect_opencl_math(const void *module)
{
    float precise[COUNT];
    float native[COUNT];
    count_up(precise, COUNT);
    count_up(native, COUNT);
    driver_launch(module, (struct launch){"math", {2, 1, 1}, {COUNT / 2, 1, 1}, COUNT}, precise,
                  sizeof precise);
    driver_run(module, "native", native, COUNT, COUNT);
    for (int i = 0; i < COUNT; i++) {
        const double x = i + 1;
        const double wanted = x * x + sqrt(x) + sin(x) + log(x) + pow(x, 0.75) + cbrt(x);
        cr_expect_float_eq(precise[i], wanted, wanted * 1e-6, "math(%g) is %.9g", x,
                           (double)precise[i]);
        const double y = x / COUNT;
        cr_expect_float_eq(native[i], exp(y) + log(y) + sin(y) + pow(y, 1.5) + 1 / sqrt(y), 1e-4,
                           "native(%g) is %.9g", y, (double)native[i]);
    }
}

static void expect_opencl_work_items(const void *module)
{
    enum { WIDTH = 12, HEIGHT = 10, GROUP_WIDTH = 4, GROUP_HEIGHT = 5 };
    float positions[HEIGHT][WIDTH] = {{0}};
    driver_launch(module,
                  (struct launch){"positions",
                                  {WIDTH / GROUP_WIDTH, HEIGHT / GROUP_HEIGHT, 1},
                                  {GROUP_WIDTH, GROUP_HEIGHT, 1}},
                  positions, sizeof positions);
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            const int group = y / GROUP_HEIGHT * (WIDTH / GROUP_WIDTH) + x / GROUP_WIDTH;
            cr_expect_eq((int)positions[y][x],
                         1000 * group + y % GROUP_HEIGHT * GROUP_WIDTH + x % GROUP_WIDTH);
        }
    }
    int total = 0;
    driver_launch(module, (struct launch){"total", {10, 1, 1}, {10, 1, 1}}, &total, sizeof total);
    cr_expect_eq(total, 100 * 101 / 2);
}

static void expect_opencl_address_spaces(const void *module)
{
    static const float factors[] = {2, 3, 5, 7};
    float data[2 * COUNT];
    count_up(data, COUNT_OF(data));
    driver_run(module, "constants", data, COUNT_OF(data), COUNT);
    for (int i = 0; i < COUNT; i++)
        cr_expect_eq(data[COUNT + i], data[i] * factors[i % 4]);
    if (!equals(driver_open(), "nvidia"))
        return;
    driver_launch(module, (struct launch){"reverse", {1, 1, 1}, {COUNT, 1, 1}, COUNT, sizeof data},
                  data, sizeof data);
    for (int i = 0; i < COUNT; i++)
        cr_expect_eq((int)data[i], 101 * (COUNT - i), "reverse left %g at %d", (double)data[i], i);
}

static void expect_opencl_values(const void *module)
{
    expect_opencl_math(module);
    expect_opencl_work_items(module);
    expect_opencl_address_spaces(module);
}

Test(gpu_portable, an_opencl_module_runs)
{
    driver_open();
    expect_opencl_values(opencl_module("module"));
}

Test(gpu_portable, opencl_ptx_runs)
{
    if (!equals(driver_open(), "nvidia"))
        cr_skip_test("needs an NVIDIA GPU");
    expect_opencl_values(opencl_module("ptx"));
}
