/* A small library with a portable, an NVIDIA and an AMD version of each routine. Each shows another
 * way to say which version a target gets. To see what accd makes of them:
 *
 *     accdctl compile examples/portable/shade.c --arch gfx90a --explain
 */
#pragma once

#include <math.h>

/* A variant may be a function of the vendor's device library, which needs no declaration. */
#pragma omp declare variant(__nv_rsqrtf) match(device = {arch(nvptx)})
#pragma omp declare variant(__ocml_rsqrt_f32) match(device = {arch(amdgcn)})
static inline float inverse_root(float x)
{
    return 1 / sqrtf(x);
}

/* Or one of your own. Those for other devices are left out, so they need no #if. */
static inline float power_of_two_nvidia(float x)
{
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

static inline float power_of_two_amd(float x)
{
    return __ocml_native_exp2_f32(x);
}

#pragma omp declare variant(power_of_two_nvidia) match(implementation = {vendor(nvidia)})
#pragma omp declare variant(power_of_two_amd) match(implementation = {vendor(amd)})
static inline float power_of_two(float x)
{
    return exp2f(x);
}

/* Both vendors have this built in, and the host does not. OpenACC's `bind` hands it to theirs. */
// clang-format off
#pragma acc routine seq dtype(nvidia) bind("__nv_rnorm3d") dtype(radeon) bind("__ocml_rlen3_f64")
// clang-format on
static inline double rnorm3d(double x, double y, double z)
{
    return 1 / sqrt(x * x + y * y + z * z);
}

/* The dot product of two vectors of four bytes. In a block, a version has the routine's own name.
 */
static inline unsigned dot4(unsigned a, unsigned b)
{
    unsigned sum = 0;
    for (int shift = 0; shift < 32; shift += 8)
        sum += (a >> shift & 0xff) * (b >> shift & 0xff);
    return sum;
}

#pragma omp begin declare variant match(device = {kind(gpu)})

#pragma omp begin declare variant match(device = {arch(nvptx)}, \
                                        user = {condition(ACCD_DEVICE_ARCH >= 610)})
static inline unsigned dot4(unsigned a, unsigned b)
{
    asm("dp4a.u32.u32 %0, %0, %1, 0;" : "+r"(a) : "r"(b));
    return a;
}
#pragma omp end declare variant

#pragma omp begin declare variant match(device = {isa(gfx90a)})
static inline unsigned dot4(unsigned a, unsigned b)
{
    return __builtin_amdgcn_udot4(a, b, 0, 0);
}
#pragma omp end declare variant

#pragma omp end declare variant
