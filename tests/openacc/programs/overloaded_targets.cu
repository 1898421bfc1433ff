#include "shapes.h"

namespace physics
{
template <class T, int N = 3> struct vec {
    T v[N];
};

__device__ float tuned(float x, int n)
{
    return x + (float)n + 2001.5f;
}

__device__ double tuned(double x)
{
    return (float)x + 2002.5f;
}

__device__ float length_cuda(vec<float, 3> v)
{
    return v.v[2] + 2005.5f;
}
} // namespace physics

namespace cuda
{
__device__ void scale(pair &p, const float &by)
{
    p.x = p.y * by + 2004.5f;
}

__device__ float mangled(float x)
{
    return x + 2008.5f;
}
} // namespace cuda

template <class T> __device__ T twice(T x)
{
    return x + x + 2007.5f;
}

__device__ float hidden_cuda(const struct particle *)
{
    return 0;
}
