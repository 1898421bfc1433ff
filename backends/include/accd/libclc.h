#pragma once
/* What libclc lacks for NVIDIA, or has in a form that LLVM cannot compile for it. */
#pragma clang system_header

/* OpenCL C 1.1 has no `static`. */
#define ACCD_BUILTIN __attribute__((overloadable, always_inline, internal_linkage))

/* A CUDA launch has three dimensions and no offset. */
#define get_work_dim() 3u
#define get_global_offset(dimension) ((void)(dimension), (size_t)0)
#define mad_hi(a, b, c) ((__typeof__(mul_hi(a, b)))(mul_hi(a, b) + (c)))

/* clang-format off */
#define ACCD_WIDEN_1(name, T, N) \
    ACCD_BUILTIN T##N name(T##N x) { return (T##N)(name(x.lo), name(x.hi)); }
#define ACCD_VECTORS_1(name, T) \
    ACCD_WIDEN_1(name, T, 2) ACCD_WIDEN_1(name, T, 4) ACCD_WIDEN_1(name, T, 8) ACCD_WIDEN_1(name, T, 16) \
    ACCD_BUILTIN T##3 name(T##3 x) { return (T##3)(name(x.s01), name(x.s2)); }
#define ACCD_WIDEN_2(name, T, N) \
    ACCD_BUILTIN T##N name(T##N x, T##N y) { return (T##N)(name(x.lo, y.lo), name(x.hi, y.hi)); }
#define ACCD_VECTORS_2(name, T) \
    ACCD_WIDEN_2(name, T, 2) ACCD_WIDEN_2(name, T, 4) ACCD_WIDEN_2(name, T, 8) ACCD_WIDEN_2(name, T, 16) \
    ACCD_BUILTIN T##3 name(T##3 x, T##3 y) { return (T##3)(name(x.s01, y.s01), name(x.s2, y.s2)); }

#define ACCD_NATIVE(name, value) \
    ACCD_BUILTIN float __accd_##name(float x) { return value; } ACCD_VECTORS_1(__accd_##name, float)
ACCD_NATIVE(native_exp2, __nvvm_ex2_approx_f(x))
ACCD_NATIVE(native_exp, __nvvm_ex2_approx_f(x * 1.44269504f))
ACCD_NATIVE(native_exp10, __nvvm_ex2_approx_f(x * 3.32192809f))
ACCD_NATIVE(native_log2, __nvvm_lg2_approx_f(x))
ACCD_NATIVE(native_log, __nvvm_lg2_approx_f(x) * 0.693147181f)
ACCD_NATIVE(native_log10, __nvvm_lg2_approx_f(x) * 0.301029996f)
ACCD_NATIVE(native_sin, __nvvm_sin_approx_f(x))
ACCD_NATIVE(native_cos, __nvvm_cos_approx_f(x))
ACCD_NATIVE(native_tan, __nvvm_div_approx_f(__nvvm_sin_approx_f(x), __nvvm_cos_approx_f(x)))
ACCD_NATIVE(native_sqrt, __nvvm_sqrt_approx_f(x))
ACCD_NATIVE(native_rsqrt, __nvvm_rsqrt_approx_f(x))
ACCD_BUILTIN float __accd_native_powr(float x, float y) { return __nvvm_ex2_approx_f(y * __nvvm_lg2_approx_f(x)); }
ACCD_VECTORS_2(__accd_native_powr, float)

#define ACCD_POW(T) \
    ACCD_BUILTIN T __accd_pow(T x, T y) { return __builtin_constant_p(y) && y == 2 ? x * x : pow(x, y); } \
    ACCD_VECTORS_2(__accd_pow, T)
ACCD_POW(float)
ACCD_POW(double)
/* clang-format on */

#undef ACCD_BUILTIN
#undef ACCD_NATIVE
#undef ACCD_POW
#undef ACCD_VECTORS_1
#undef ACCD_VECTORS_2
#undef ACCD_WIDEN_1
#undef ACCD_WIDEN_2

#define native_exp2 __accd_native_exp2
#define native_exp __accd_native_exp
#define native_exp10 __accd_native_exp10
#define native_log2 __accd_native_log2
#define native_log __accd_native_log
#define native_log10 __accd_native_log10
#define native_sin __accd_native_sin
#define native_cos __accd_native_cos
#define native_tan __accd_native_tan
#define native_sqrt __accd_native_sqrt
#define native_rsqrt __accd_native_rsqrt
#define native_powr __accd_native_powr
#define pow __accd_pow
