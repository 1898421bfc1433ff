/* Scales vectors to unit length. One source gets each vendor's own reciprocal square root. */
#include <accd/kernel.h>
#include <math.h>

#pragma acc routine seq device_type(nvidia) bind("__nv_rsqrtf") device_type(radeon) \
    bind("__ocml_rsqrt_f32")
float inverse_root(float x)
{
    return 1 / sqrtf(x);
}

#pragma acc routine seq
void normalize_one(float v[3])
{
    const float scale = inverse_root(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
    for (int axis = 0; axis < 3; axis++)
        v[axis] *= scale;
}

ACCD_KERNEL(normalize, i, count, (float *, vectors), (int, count))
{
    normalize_one(&vectors[3 * i]);
}
