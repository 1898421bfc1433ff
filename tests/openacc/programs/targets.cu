#include <stdint.h>

#include "shapes.h"

#define ADDING(name, constant)                \
    extern "C" __device__ float name(float x) \
    {                                         \
        return x + constant;                  \
    }

ADDING(header_cuda, 2001.5f)
ADDING(plain_cuda, 2002.5f)
ADDING(static_cuda, 2006.5f)
ADDING(host_file_cuda, 2007.5f)
ADDING(only_in_cuda, 2008.5f)
ADDING(expf_cuda, 2013.5f)
ADDING(declared_cuda, 2014.5f)

#if __CUDA_ARCH__ >= 890
ADDING(hopper, 3090.5f)
#else
ADDING(ampere, 3080.5f)
#endif

__device__ pair turn_cuda(pair p)
{
    return {p.y + 2009.5f, p.x};
}

__device__ box grow_cuda(signed char step, box b, bool doubles, int64_t offset,
                         const double *weights)
{
    b.corners[2].y =
        (float)(step * SCALE * doubles + offset + weights[1] + b.weight + b.tag) * b.corners[1].x;
    b.corners[2].y += 2010.5f;
    return b;
}

__device__ signed char narrow_cuda(unsigned short n)
{
    return (signed char)-n;
}

__device__ float in_other_source(float x);

__device__ void stateful_cuda(float *x)
{
    *x = in_other_source(*x);
}
