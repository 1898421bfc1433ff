#include "tests/gpu/driver.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "tests/support/sandbox.h"

static void *library;
static bool is_cuda;

/* HIP's module interface has the same shape as the CUDA driver's. */
#define CALL(cuda_name, hip_name, type, ...)                                                 \
    do {                                                                                     \
        __typeof__(int type) *function = dlsym(library, is_cuda ? (cuda_name) : (hip_name)); \
        const int status = function(__VA_ARGS__);                                            \
        cr_assert_eq(status, 0, "%s gave %d", is_cuda ? (cuda_name) : (hip_name), status);   \
    } while (0)

static bool try_library(const char *name, const char *init_name, const char *count_name)
{
    library = dlopen(name, RTLD_NOW);
    int (*init)(unsigned) = library ? dlsym(library, init_name) : NULL;
    int (*get_count)(int *) = library ? dlsym(library, count_name) : NULL;
    int count = 0;
    return init && get_count && init(0) == 0 && get_count(&count) == 0 && count > 0;
}

const char *driver_open(void)
{
    is_cuda = try_library("libcuda.so.1", "cuInit", "cuDeviceGetCount");
    if (!is_cuda && !try_library("libamdhip64.so", "hipInit", "hipGetDeviceCount")) {
        cr_assert_null(getenv("ACCD_TEST_NEEDS_GPU"), "this machine has no GPU");
        cr_skip_test("needs a GPU");
    }
    void *context;
    CALL("cuDevicePrimaryCtxRetain", "hipDevicePrimaryCtxRetain", (void **, int), &context, 0);
    CALL("cuCtxSetCurrent", "hipCtxSetCurrent", (void *), context);
    return is_cuda ? "nvidia" : "radeon";
}

bool driver_try_launch(const void *module, struct launch launch, void *data, size_t size)
{
    void *loaded;
    void *entry;
    void *memory;
    uint64_t offset = launch.shared_size / 2;
    void *arguments[] = {&memory, &launch.count, &offset};
    CALL("cuModuleLoadData", "hipModuleLoadData", (void **, const void *), &loaded, module);
    CALL("cuModuleGetFunction", "hipModuleGetFunction", (void **, void *, const char *), &entry,
         loaded, launch.kernel);
    CALL("cuMemAlloc_v2", "hipMalloc", (void **, size_t), &memory, size);
    CALL("cuMemcpyHtoD_v2", "hipMemcpyHtoD", (void *, void *, size_t), memory, data, size);
    CALL("cuLaunchKernel", "hipModuleLaunchKernel",
         (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,
          void **, void **),
         entry, launch.grid[0], launch.grid[1], launch.grid[2], launch.block[0], launch.block[1],
         launch.block[2], launch.shared_size, NULL, arguments, NULL);
    int (*synchronize)(void) =
        dlsym(library, is_cuda ? "cuCtxSynchronize" : "hipDeviceSynchronize");
    if (synchronize() != 0)
        return false;
    CALL("cuMemcpyDtoH_v2", "hipMemcpyDtoH", (void *, void *, size_t), data, memory, size);
    CALL("cuMemFree_v2", "hipFree", (void *), memory);
    CALL("cuModuleUnload", "hipModuleUnload", (void *), loaded);
    return true;
}

void driver_launch(const void *module, struct launch launch, void *data, size_t size)
{
    cr_assert(driver_try_launch(module, launch, data, size), "the kernel %s failed", launch.kernel);
}

void driver_run(const void *module, const char *kernel, float *data, size_t floats, int count)
{
    driver_launch(module, (struct launch){kernel, {1, 1, 1}, {(unsigned)count, 1, 1}, count}, data,
                  floats * sizeof *data);
}
