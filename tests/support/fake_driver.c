/* A stand-in libcuda.so.1 for a machine with an sm_80 and an sm_90 GPU. Its memory is the host's,
 * and its kernels do nothing. It links with the real nvJitLink, and keeps the modules that it
 * loads. */
#include "tests/support/fake_driver.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum {
    WARP_SIZE = 10,
    CAPABILITY_MAJOR = 75,
    CAPABILITY_MINOR = 76,
    COMPUTE_MODE = 20,
    INTEGRATED = 18
};
enum { JIT_ERROR_LOG = 5, JITLINK_PTX = 2 };
enum {
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    INVALID_PTX = 218,
    NOT_FOUND = 500,
    NOT_SUPPORTED = 801
};

/* A context points to its device's number. */
static int devices[] = {0, 1};
static _Thread_local int *context;

#define DOES_NOTHING(name) \
    int name(void)         \
    {                      \
        return 0;          \
    }
#define GIVES_HANDLE(name) \
    int name(void **ret)   \
    {                      \
        *ret = devices;    \
        return 0;          \
    }
#define COPIES(name)                                  \
    int name(void *to, const void *from, size_t size) \
    {                                                 \
        memmove(to, from, size);                      \
        return 0;                                     \
    }
#define ALLOCATES(name)               \
    int name(void **ret, size_t size) \
    {                                 \
        *ret = calloc(1, size);       \
        return 0;                     \
    }

/* clang-format off */
DOES_NOTHING(cuInit) DOES_NOTHING(cuCtxDestroy_v2) DOES_NOTHING(cuCtxSynchronize)
DOES_NOTHING(cuEventDestroy_v2) DOES_NOTHING(cuEventElapsedTime) DOES_NOTHING(cuEventQuery)
DOES_NOTHING(cuEventRecord) DOES_NOTHING(cuEventSynchronize) DOES_NOTHING(cuLaunchKernel)
DOES_NOTHING(cuLinkAddData) DOES_NOTHING(cuLinkCreate) DOES_NOTHING(cuLinkDestroy)
DOES_NOTHING(cuMemFree_v2) DOES_NOTHING(cuMemFreeHost) DOES_NOTHING(cuMemGetInfo_v2)
DOES_NOTHING(cuMemcpy2D_v2) DOES_NOTHING(cuMemcpy2DUnaligned_v2) DOES_NOTHING(cuMemcpy3D_v2)
DOES_NOTHING(cuMemsetD8_v2) DOES_NOTHING(cuMemsetD8Async) DOES_NOTHING(cuCtxSetLimit)
DOES_NOTHING(cuCtxGetLimit) DOES_NOTHING(cuDeviceTotalMem_v2) DOES_NOTHING(cuModuleLoad)
DOES_NOTHING(cuModuleUnload) DOES_NOTHING(cuStreamAddCallback) DOES_NOTHING(cuStreamDestroy_v2)
DOES_NOTHING(cuStreamQuery) DOES_NOTHING(cuStreamSynchronize) DOES_NOTHING(cuStreamWaitEvent)
GIVES_HANDLE(cuEventCreate) GIVES_HANDLE(cuModuleGetFunction) GIVES_HANDLE(cuStreamCreate)
COPIES(cuMemcpy) COPIES(cuMemcpyDtoH_v2) COPIES(cuMemcpyHtoD_v2) COPIES(cuMemcpyDtoDAsync_v2)
COPIES(cuMemcpyDtoHAsync_v2) COPIES(cuMemcpyHtoDAsync_v2)
ALLOCATES(cuMemAlloc_v2) ALLOCATES(cuMemAllocHost_v2) ALLOCATES(cuMemHostAlloc)

int cuDeviceGetCount(int *ret)
/* clang-format on */
{
    *ret = 2;
    return 0;
}

int cuDeviceGet(int *ret, int ordinal)
{
    *ret = ordinal;
    return 0;
}

int cuDeviceGetName(char *ret, int size)
{
    return snprintf(ret, (size_t)size, "stand-in") < 0;
}

int cuDeviceGetAttribute(int *ret, int attribute, int device)
{
    const int usual =
        attribute == CAPABILITY_MINOR || attribute == COMPUTE_MODE || attribute == INTEGRATED
            ? 0
            : 1024;
    *ret = attribute == CAPABILITY_MAJOR ? 8 + device : attribute == WARP_SIZE ? 32 : usual;
    return 0;
}

int cuFuncGetAttribute(int *ret)
{
    *ret = 1024;
    return 0;
}

int cuDriverGetVersion(int *ret)
{
    const char *version = getenv(FAKE_DRIVER_VERSION);
    *ret = version ? (int)strtol(version, NULL, 10) : 13020;
    return 0;
}

int cuGetErrorString(int status, const char **ret)
{
    *ret = status == INVALID_PTX ? "invalid PTX" : "an error";
    return 0;
}

int cuCtxPushCurrent_v2(int *pushed)
{
    context = pushed;
    return 0;
}

int cuCtxCreate_v2(int **ret, unsigned flags, int device)
{
    (void)flags;
    return cuCtxPushCurrent_v2(*ret = &devices[device]);
}

int cuCtxGetCurrent(int **ret)
{
    *ret = context;
    return 0;
}

int cuCtxPopCurrent_v2(int **ret)
{
    cuCtxGetCurrent(ret);
    return cuCtxPushCurrent_v2(NULL);
}

int cuCtxGetDevice(int *ret)
{
    *ret = context ? *context : 0;
    return context ? 0 : INVALID_CONTEXT;
}

int cuMemGetAddressRange_v2(void **ret, size_t *ret_size, void *address)
{
    *ret = address;
    *ret_size = SIZE_MAX / 2;
    return 0;
}

int cuMemHostGetDevicePointer_v2(void **ret, void *address)
{
    *ret = address;
    return 0;
}

/* libgomp's own variables are optional. */
int cuModuleGetGlobal_v2(void)
{
    return NOT_FOUND;
}

static void *nvjitlink(const char *name)
{
    return dlsym(dlopen(getenv(FAKE_DRIVER_LINKER), RTLD_NOW), name);
}

static char *error_log;

int cuLinkCreate_v2(unsigned count, const int *options, void **values, void **ret)
{
    int (*create)(void **, uint32_t, const char **) = nvjitlink("nvJitLinkCreate");
    for (unsigned i = 0; i < count; i++)
        error_log = options[i] == JIT_ERROR_LOG ? values[i] : error_log;
    fputs(FAKE_DRIVER_LINKS "\n", stderr);
    return create(ret, 2, (const char *[]){*context ? "-arch=sm_90" : "-arch=sm_80", "-no-cache"})
               ? INVALID_PTX
               : 0;
}

int cuLinkAddData_v2(void *link, int type, const void *data, size_t size)
{
    (void)type;
    int (*add)(void *, int, const void *, size_t, const char *) = nvjitlink("nvJitLinkAddData");
    return add(link, JITLINK_PTX, data, size, "") ? INVALID_PTX : 0;
}

int cuLinkComplete(void *link, void **ret, size_t *ret_size)
{
    int (*complete)(void *) = nvjitlink("nvJitLinkComplete");
    int (*get_size)(void *, size_t *) = nvjitlink("nvJitLinkGetLinkedCubinSize");
    int (*get)(void *, void *) = nvjitlink("nvJitLinkGetLinkedCubin");
    int (*get_log)(void *, char *) = nvjitlink("nvJitLinkGetErrorLog");
    if (complete(link) == 0 && get_size(link, ret_size) == 0)
        return get(link, *ret = malloc(*ret_size));
    get_log(link, error_log);
    return INVALID_PTX;
}

int cuModuleLoadData(void **ret, const Elf64_Ehdr *cubin)
{
    if (getenv(FAKE_DRIVER_IS_CHOOSY) && !error_log)
        return INVALID_IMAGE;
    const size_t sections_end = cubin->e_shoff + (size_t)cubin->e_shnum * cubin->e_shentsize;
    const size_t segments_end = cubin->e_phoff + (size_t)cubin->e_phnum * cubin->e_phentsize;
    FILE *file = fopen(FAKE_DRIVER_MODULE, "we");
    fwrite(cubin, 1, sections_end > segments_end ? sections_end : segments_end, file);
    *ret = devices;
    return fclose(file);
}

/* NVRTC asks for this, for its own cache. */
int cuGetExportTable(void)
{
    return NOT_SUPPORTED;
}

/* How cuda.core finds the driver's functions. */
int cuGetProcAddress_v2(const char *name, void **ret)
{
    *ret = strcmp(name, "cuDriverGetVersion") == 0 ? cuDriverGetVersion : NULL;
    return 0;
}
