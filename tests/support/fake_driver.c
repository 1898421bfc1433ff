/* A stand-in libcuda.so.1 for a machine with an sm_80 and an sm_90 GPU. */
#include <string.h>

enum { CAPABILITY_MAJOR = 75, NOT_SUPPORTED = 801 };

int cuInit(unsigned flags);
int cuDriverGetVersion(int *ret);
int cuGetExportTable(void);
int cuGetProcAddress_v2(const char *name, void **ret);
int cuDeviceGetCount(int *ret);
int cuDeviceGet(int *ret, int ordinal);
int cuDeviceGetAttribute(int *ret, int attribute, int device);

int cuInit(unsigned flags)
{
    return (int)flags;
}

int cuDeviceGetCount(int *ret)
{
    *ret = 2;
    return 0;
}

int cuDeviceGet(int *ret, int ordinal)
{
    *ret = ordinal;
    return 0;
}

int cuDeviceGetAttribute(int *ret, int attribute, int device)
{
    *ret = attribute == CAPABILITY_MAJOR ? 8 + device : 0;
    return 0;
}

int cuDriverGetVersion(int *ret)
{
    *ret = 13020;
    return 0;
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
