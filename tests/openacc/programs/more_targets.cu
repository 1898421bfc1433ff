#include <cuda_fp16.h>

__device__ int calls;

__device__ __noinline__ float in_other_source(float x)
{
    if (x < 0)
        printf("negative: %f\n", x);
    return __half2float(__float2half(x)) + (float)(atomicAdd(&calls, 1) + 1) + 2012.5f;
}

extern "C" __device__ float library_cuda(float x)
{
    return x + 2001.5f;
}
