/* Uses the library beside it, and says nothing of any vendor. */
#include "routines.h"

/* How bright a point is that a lamp at the origin lights through fog. `colour` has a byte each for
 * red, green and blue. */
float brightness(const float *point, unsigned colour)
{
#pragma acc cache(readonly : point [0:3])
    const unsigned weights = 54 | 183 << 8 | 19 << 16;
    const float nearness = (float)rnorm3d(point[0], point[1], point[2]);
    const float luminance = (float)dot4(colour, weights) / (255 * 256);
    return luminance * power_of_two(-1 / nearness) * inverse_root(1 + point[2] * point[2]);
}

#if ACCD_DEVICE_KIND == ACCD_KIND_GPU
/* Each point has x, y, z and a grey level, which becomes its brightness. */
__global__ void shade(float *points, int count)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        points[4 * i + 3] = brightness(&points[4 * i], (unsigned)points[4 * i + 3] * 0x010101);
}
#endif
