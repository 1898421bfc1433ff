#pragma once
/* One kernel for every target:
 *
 *     ACCD_KERNEL(saxpy, i, n, (float, a), (const float *, x), (float *, y), (int, n))
 *     {
 *         y[i] += a * x[i];
 *     }
 *
 * defines `void saxpy(float a, const float *x, float *y, int n)` with C linkage, which runs the
 * body once for each `long i` from 0 to n - 1, in no given order. On a GPU it is a kernel that
 * takes any launch of at least n threads, and on the host a plain function. The body is a function
 * of its own, so that it has no way to tell one from the other. */

#ifdef __cplusplus
#define __ACCD_C_LINKAGE extern "C"
#else
#define __ACCD_C_LINKAGE
#endif

/* clang-format off */
#if ACCD_DEVICE_VENDOR == ACCD_VENDOR_NVIDIA
#define __ACCD_FAIL(message) __assertfail(message, __FILE__, __LINE__, __func__, 1)
#else
#define __ACCD_FAIL(message) __builtin_trap()
#endif

#if ACCD_DEVICE_KIND == ACCD_KIND_GPU
#define __ACCD_ENTRY __ACCD_C_LINKAGE __global__
#define __ACCD_BODY static inline __attribute__((always_inline))
/* All three dimensions count, so no two threads get one index. Only what may need 64 bits has them. */
#define __ACCD_BLOCK_SIZE (blockDim.x * blockDim.y * blockDim.z)
#define __ACCD_BLOCK (blockIdx.x + (long)gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z))
#define __ACCD_THREAD (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z))
/* A loop would let a small launch do, but AMD's compiler then hoists the constants of math
 * functions out of it, and spills them. */
#define __ACCD_FOR(at, end) \
    const long at = __ACCD_BLOCK * __ACCD_BLOCK_SIZE + __ACCD_THREAD; \
    if (at == 0 && (long)gridDim.x * (gridDim.y * gridDim.z) * __ACCD_BLOCK_SIZE < end) \
        __ACCD_FAIL("the launch has a thread for each index"); \
    else if (at < end)
#define ACCD_ATOMIC_ADD(pointer, value) ((void)atomicAdd(pointer, value))
#else
#define __ACCD_ENTRY __ACCD_C_LINKAGE
#define __ACCD_BODY static inline
#define __ACCD_FOR(at, end) for (long at = 0; at < end; at++)
#define ACCD_ATOMIC_ADD(pointer, value) ((void)(*(pointer) += (__typeof__(*(pointer) + 0))(value)))
#endif

#define ACCD_KERNEL(name, index, count, ...) \
    __ACCD_BODY void __accd_body_##name(const long index __attribute__((unused)), __ACCD_EACH(__ACCD_PARAMETER, __VA_ARGS__)); \
    __ACCD_ENTRY void name(__ACCD_EACH(__ACCD_PARAMETER, __VA_ARGS__)) \
    { \
        const long __accd_end = (long)(count); \
        __ACCD_FOR(__accd_at, __accd_end) \
            __accd_body_##name(__accd_at, __ACCD_EACH(__ACCD_ARGUMENT, __VA_ARGS__)); \
    } \
    __ACCD_BODY void __accd_body_##name(const long index __attribute__((unused)), __ACCD_EACH(__ACCD_PARAMETER, __VA_ARGS__))

#define __ACCD_PARAMETER(type, name) type name __attribute__((unused))
#define __ACCD_ARGUMENT(type, name) name
#define __ACCD_EACH(f, ...) __ACCD_PICK(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(f, __VA_ARGS__)
#define __ACCD_PICK(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17, _18, _19, _20, _21, _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, n, ...) __ACCD_EACH_##n
#define __ACCD_EACH_1(f, pair) f pair
#define __ACCD_EACH_2(f, pair, ...) f pair, __ACCD_EACH_1(f, __VA_ARGS__)
#define __ACCD_EACH_3(f, pair, ...) f pair, __ACCD_EACH_2(f, __VA_ARGS__)
#define __ACCD_EACH_4(f, pair, ...) f pair, __ACCD_EACH_3(f, __VA_ARGS__)
#define __ACCD_EACH_5(f, pair, ...) f pair, __ACCD_EACH_4(f, __VA_ARGS__)
#define __ACCD_EACH_6(f, pair, ...) f pair, __ACCD_EACH_5(f, __VA_ARGS__)
#define __ACCD_EACH_7(f, pair, ...) f pair, __ACCD_EACH_6(f, __VA_ARGS__)
#define __ACCD_EACH_8(f, pair, ...) f pair, __ACCD_EACH_7(f, __VA_ARGS__)
#define __ACCD_EACH_9(f, pair, ...) f pair, __ACCD_EACH_8(f, __VA_ARGS__)
#define __ACCD_EACH_10(f, pair, ...) f pair, __ACCD_EACH_9(f, __VA_ARGS__)
#define __ACCD_EACH_11(f, pair, ...) f pair, __ACCD_EACH_10(f, __VA_ARGS__)
#define __ACCD_EACH_12(f, pair, ...) f pair, __ACCD_EACH_11(f, __VA_ARGS__)
#define __ACCD_EACH_13(f, pair, ...) f pair, __ACCD_EACH_12(f, __VA_ARGS__)
#define __ACCD_EACH_14(f, pair, ...) f pair, __ACCD_EACH_13(f, __VA_ARGS__)
#define __ACCD_EACH_15(f, pair, ...) f pair, __ACCD_EACH_14(f, __VA_ARGS__)
#define __ACCD_EACH_16(f, pair, ...) f pair, __ACCD_EACH_15(f, __VA_ARGS__)
#define __ACCD_EACH_17(f, pair, ...) f pair, __ACCD_EACH_16(f, __VA_ARGS__)
#define __ACCD_EACH_18(f, pair, ...) f pair, __ACCD_EACH_17(f, __VA_ARGS__)
#define __ACCD_EACH_19(f, pair, ...) f pair, __ACCD_EACH_18(f, __VA_ARGS__)
#define __ACCD_EACH_20(f, pair, ...) f pair, __ACCD_EACH_19(f, __VA_ARGS__)
#define __ACCD_EACH_21(f, pair, ...) f pair, __ACCD_EACH_20(f, __VA_ARGS__)
#define __ACCD_EACH_22(f, pair, ...) f pair, __ACCD_EACH_21(f, __VA_ARGS__)
#define __ACCD_EACH_23(f, pair, ...) f pair, __ACCD_EACH_22(f, __VA_ARGS__)
#define __ACCD_EACH_24(f, pair, ...) f pair, __ACCD_EACH_23(f, __VA_ARGS__)
#define __ACCD_EACH_25(f, pair, ...) f pair, __ACCD_EACH_24(f, __VA_ARGS__)
#define __ACCD_EACH_26(f, pair, ...) f pair, __ACCD_EACH_25(f, __VA_ARGS__)
#define __ACCD_EACH_27(f, pair, ...) f pair, __ACCD_EACH_26(f, __VA_ARGS__)
#define __ACCD_EACH_28(f, pair, ...) f pair, __ACCD_EACH_27(f, __VA_ARGS__)
#define __ACCD_EACH_29(f, pair, ...) f pair, __ACCD_EACH_28(f, __VA_ARGS__)
#define __ACCD_EACH_30(f, pair, ...) f pair, __ACCD_EACH_29(f, __VA_ARGS__)
#define __ACCD_EACH_31(f, pair, ...) f pair, __ACCD_EACH_30(f, __VA_ARGS__)
#define __ACCD_EACH_32(f, pair, ...) f pair, __ACCD_EACH_31(f, __VA_ARGS__)
/* clang-format on */
