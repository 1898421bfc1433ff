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

void driver_run(const void *module, const char *kernel, float *data, size_t floats, int count)
{
    const size_t size = floats * sizeof *data;
    void *loaded;
    void *entry;
    void *memory;
    void *arguments[] = {&memory, &count};
    CALL("cuModuleLoadData", "hipModuleLoadData", (void **, const void *), &loaded, module);
    CALL("cuModuleGetFunction", "hipModuleGetFunction", (void **, void *, const char *), &entry,
         loaded, kernel);
    CALL("cuMemAlloc_v2", "hipMalloc", (void **, size_t), &memory, size);
    CALL("cuMemcpyHtoD_v2", "hipMemcpyHtoD", (void *, void *, size_t), memory, data, size);
    CALL("cuLaunchKernel", "hipModuleLaunchKernel",
         (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,
          void **, void **),
         entry, 1, 1, 1, (unsigned)count, 1, 1, 0, NULL, arguments, NULL);
    CALL("cuMemcpyDtoH_v2", "hipMemcpyDtoH", (void *, void *, size_t), data, memory, size);
    CALL("cuMemFree_v2", "hipFree", (void *), memory);
    CALL("cuModuleUnload", "hipModuleUnload", (void *), loaded);
}
