__device__ int calls;

__device__ __noinline__ float in_other_source(float x)
{
    if (x < 0)
        printf("negative: %f\n", x);
    return x + (float)(atomicAdd(&calls, 1) + 1) + 2012.5f;
}

extern "C" __device__ float library_cuda(float x)
{
    return x + 2001.5f;
}
