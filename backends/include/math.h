#pragma once
/* C headers often include this one inside extern "C". */
#ifdef __cplusplus
extern "C++" {
#endif

/* Nearly all the functions are built in on both vendors. */
typedef float float_t;
typedef double double_t;

#undef HUGE_VAL
#undef HUGE_VALF
#undef HUGE_VALL
#undef INFINITY
#undef NAN
#define HUGE_VAL (__builtin_bit_cast(double, 0x7ff0000000000000LL))
#define HUGE_VALF (__builtin_bit_cast(float, 0x7f800000))
#define HUGE_VALL HUGE_VAL
#define INFINITY HUGE_VALF
#define NAN (__builtin_bit_cast(float, 0x7fc00000))

#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

#ifndef FP_NAN
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#endif

#ifndef FP_ILOGB0
#define FP_ILOGB0 (-2147483647 - 1)
#if ACCD_DEVICE_VENDOR == ACCD_VENDOR_NVIDIA
#define FP_ILOGBNAN (-2147483647 - 1)
#else
#define FP_ILOGBNAN 2147483647
#endif
#endif

/* A GPU has neither errno nor floating-point exceptions. */
#define MATH_ERRNO 1
#define MATH_ERREXCEPT 2
#define math_errhandling 0

/* Nor has it long double, so the direction is a double. */
inline double nexttoward(double x, double y)
{
    return nextafter(x, y);
}

inline float nexttowardf(float x, double y)
{
    return nextafterf(x, x < y ? HUGE_VALF : x > y ? -HUGE_VALF : (float)y);
}

inline int __accd_classify(double x, size_t size)
{
    const double least_normal = size == 4 ? 1.17549435082228751e-38 : 2.2250738585072014e-308;
    /* Not isinf, which NVRTC 12 does not fold for a constant. */
    const double greatest = 1.7976931348623157e308;
    return isnan(x)                 ? FP_NAN
           : fabs(x) > greatest     ? FP_INFINITE
           : x == 0                 ? FP_ZERO
           : fabs(x) < least_normal ? FP_SUBNORMAL
                                    : FP_NORMAL;
}

#ifndef __cplusplus
#define fpclassify(x) __accd_classify(x, sizeof(x))
#define isnormal(x) (fpclassify(x) == FP_NORMAL)
#define isgreater(x, y) ((x) > (y))
#define isgreaterequal(x, y) ((x) >= (y))
#define isless(x, y) ((x) < (y))
#define islessequal(x, y) ((x) <= (y))
#define islessgreater(x, y) (__accd_order(x, y) % 2 != 0)
#define isunordered(x, y) (__accd_order(x, y) == 2)
inline int __accd_order(double x, double y)
{
    return x < y ? -1 : x > y ? 1 : x == y ? 0 : 2;
}
#else
template <class... A> int fpclassify(A... x)
{
    return __accd_classify(x..., sizeof(x)...);
}

inline float nexttoward(float x, double y)
{
    return nexttowardf(x, y);
}

/* For integers. */
template <class T, class = decltype(T() % 2)> double nexttoward(T x, double y)
{
    return nextafter((double)x, y);
}
#endif

#if defined(__cplusplus) && ACCD_DEVICE_VENDOR == ACCD_VENDOR_NVIDIA
/* NVRTC lacks these, and the overloads for integer and mixed arguments. As variadic templates they
 * give way to any other declaration. */
template <class... A> bool isnormal(A... x)
{
    return fpclassify(x...) == FP_NORMAL;
}

/* clang-format off */
template <class T> struct __accd_number {};
#define ACCD_NUMBER(T) template <> struct __accd_number<T> { typedef double type; };
ACCD_NUMBER(float) ACCD_NUMBER(double) ACCD_NUMBER(short) ACCD_NUMBER(unsigned short) ACCD_NUMBER(int)
ACCD_NUMBER(unsigned) ACCD_NUMBER(long) ACCD_NUMBER(unsigned long) ACCD_NUMBER(long long)
ACCD_NUMBER(unsigned long long) ACCD_NUMBER(char) ACCD_NUMBER(signed char) ACCD_NUMBER(unsigned char)
#undef ACCD_NUMBER

#define ACCD_COMPARE(name, test) \
    inline bool __accd_##name(double x, double y) { return test; } \
    template <class... A> bool name(A... a) { return __accd_##name(a...); }
ACCD_COMPARE(isgreater, x > y) ACCD_COMPARE(isgreaterequal, x >= y) ACCD_COMPARE(isless, x < y)
ACCD_COMPARE(islessequal, x <= y) ACCD_COMPARE(islessgreater, x < y || x > y)
ACCD_COMPARE(isunordered, x != x || y != y)
#undef ACCD_COMPARE

#define ACCD_GIVING(result, name) \
    template <class... A, class = void(typename __accd_number<A>::type...)> \
    result name(A... a) { return ::name((double)a...); }
#define ACCD_IN_DOUBLE(name) ACCD_GIVING(double, name)
ACCD_IN_DOUBLE(acos) ACCD_IN_DOUBLE(acosh) ACCD_IN_DOUBLE(asin) ACCD_IN_DOUBLE(asinh)
ACCD_IN_DOUBLE(atan) ACCD_IN_DOUBLE(atan2) ACCD_IN_DOUBLE(atanh) ACCD_IN_DOUBLE(cbrt)
ACCD_IN_DOUBLE(ceil) ACCD_IN_DOUBLE(copysign) ACCD_IN_DOUBLE(cos) ACCD_IN_DOUBLE(cosh)
ACCD_IN_DOUBLE(erf) ACCD_IN_DOUBLE(erfc) ACCD_IN_DOUBLE(exp) ACCD_IN_DOUBLE(exp2)
ACCD_IN_DOUBLE(expm1) ACCD_IN_DOUBLE(fabs) ACCD_IN_DOUBLE(fdim) ACCD_IN_DOUBLE(floor)
ACCD_IN_DOUBLE(fma) ACCD_IN_DOUBLE(fmax) ACCD_IN_DOUBLE(fmin) ACCD_IN_DOUBLE(fmod)
ACCD_IN_DOUBLE(hypot) ACCD_IN_DOUBLE(lgamma) ACCD_IN_DOUBLE(log) ACCD_IN_DOUBLE(log10)
ACCD_IN_DOUBLE(log1p) ACCD_IN_DOUBLE(log2) ACCD_IN_DOUBLE(logb) ACCD_IN_DOUBLE(nearbyint)
ACCD_IN_DOUBLE(nextafter) ACCD_IN_DOUBLE(pow) ACCD_IN_DOUBLE(remainder) ACCD_IN_DOUBLE(rint)
ACCD_IN_DOUBLE(round) ACCD_IN_DOUBLE(sin) ACCD_IN_DOUBLE(sinh) ACCD_IN_DOUBLE(sqrt)
ACCD_IN_DOUBLE(tan) ACCD_IN_DOUBLE(tanh) ACCD_IN_DOUBLE(tgamma) ACCD_IN_DOUBLE(trunc)
ACCD_GIVING(int, ilogb) ACCD_GIVING(long, lrint) ACCD_GIVING(long, lround)
ACCD_GIVING(long long, llrint) ACCD_GIVING(long long, llround) ACCD_GIVING(bool, isfinite)
ACCD_GIVING(bool, isinf) ACCD_GIVING(bool, isnan) ACCD_GIVING(bool, signbit)
#undef ACCD_IN_DOUBLE
#undef ACCD_GIVING

#define ACCD_WITH_EXPONENT(name, E) \
    template <class T, class = decltype(T() % 2), class D = typename __accd_number<T>::type> \
    double name(T x, E e) { return ::name((D)x, e); }
ACCD_WITH_EXPONENT(frexp, int *) ACCD_WITH_EXPONENT(ldexp, int) ACCD_WITH_EXPONENT(scalbn, int)
ACCD_WITH_EXPONENT(scalbln, long)
#undef ACCD_WITH_EXPONENT
template <class X, class Y, class D = typename __accd_number<X>::type, class = typename __accd_number<Y>::type>
double remquo(X x, Y y, int *quotient) { return ::remquo((D)x, (D)y, quotient); }
/* clang-format on */
#endif

#ifdef __cplusplus
}
#endif
