/* The pull of all bodies on one, tuned for NVIDIA GPUs. */
#include "bodies.h"

/* One instruction. The softening keeps its argument away from the denormals that it flushes. */
static __device__ float approximate_inverse_root(float x)
{
    float root;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(x));
    return root;
}

extern "C" __device__ vector pull_cuda(const body *bodies, int count, body self)
{
    vector sum = {0, 0, 0};
#pragma unroll 8
    for (int i = 0; i < count; i++) {
        /* A body in one load, through the read-only cache. */
        const float4 other = __ldg(reinterpret_cast<const float4 *>(bodies) + i);
        const float x = other.x - self.x, y = other.y - self.y, z = other.z - self.z;
        const float inverse =
            approximate_inverse_root(fmaf(x, x, fmaf(y, y, fmaf(z, z, SOFTENING))));
        const float strength = other.w * inverse * inverse * inverse;
        sum = {fmaf(x, strength, sum.x), fmaf(y, strength, sum.y), fmaf(z, strength, sum.z)};
    }
    return sum;
}
