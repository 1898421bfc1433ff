#include "directives/library.h"

#include "base/text.h"

struct family {
    const char *result;
    const char *parameters;
    const char *names;
};

/* libdevice, without the __nv_ prefix. NVRTC declares none of it, and links a call whatever its
 * types. Most of these are also built in under the bare name, on both vendors. */
static const struct family libdevice[] = {
    {"float", "float",
     "acosf acoshf asinf asinhf atanf atanhf cbrtf ceilf cosf coshf cospif cyl_bessel_i0f "
     "cyl_bessel_i1f erfcf erfcinvf erfcxf erff erfinvf exp10f exp2f expf expm1f fabsf fast_cosf "
     "fast_exp10f fast_expf fast_log10f fast_log2f fast_logf fast_sinf fast_tanf fast_tanhf "
     "floorf frcp_rd frcp_rn frcp_ru frcp_rz frsqrt_rn fsqrt_rd fsqrt_rn fsqrt_ru fsqrt_rz j0f "
     "j1f lgammaf log10f log1pf log2f logbf logf nearbyintf normcdff normcdfinvf rcbrtf rintf "
     "roundf rsqrtf saturatef sinf sinhf sinpif sqrtf tanf tanhf tgammaf truncf y0f y1f"},
    {"float", "float, float",
     "atan2f copysignf fadd_rd fadd_rn fadd_ru fadd_rz fast_fdividef fast_powf fdimf fdiv_rd "
     "fdiv_rn fdiv_ru fdiv_rz fmaxf fminf fmodf fmul_rd fmul_rn fmul_ru fmul_rz fsub_rd fsub_rn "
     "fsub_ru fsub_rz hypotf nextafterf powf remainderf rhypotf"},
    {"float", "float, float, float",
     "fmaf fmaf_ieee_rd fmaf_ieee_rn fmaf_ieee_ru fmaf_ieee_rz fmaf_rd fmaf_rn fmaf_ru fmaf_rz "
     "norm3df rnorm3df"},
    {"float", "float, float, float, float", "norm4df rnorm4df"},
    {"float", "float, float, int *", "remquof"},
    {"float", "float, float *", "modff"},
    {"float", "float, int *", "frexpf"},
    {"float", "float, int", "ldexpf powif scalbnf"},
    {"float", "int, float", "jnf ynf"},
    {"float", "int, float const *", "normf rnormf"},
    {"float", "char const *", "nanf"},
    {"float", "double", "double2float_rd double2float_rn double2float_ru double2float_rz"},
    {"float", "int", "int2float_rd int2float_rn int2float_ru int2float_rz int_as_float"},
    {"float", "unsigned", "uint2float_rd uint2float_rn uint2float_ru uint2float_rz uint_as_float"},
    {"float", "long long", "ll2float_rd ll2float_rn ll2float_ru ll2float_rz"},
    {"float", "unsigned long long", "ull2float_rd ull2float_rn ull2float_ru ull2float_rz"},
    {"float", "unsigned short", "half2float"},
    {"double", "double",
     "acos acosh asin asinh atan atanh cbrt ceil cos cosh cospi cyl_bessel_i0 cyl_bessel_i1 "
     "drcp_rd drcp_rn drcp_ru drcp_rz dsqrt_rd dsqrt_rn dsqrt_ru dsqrt_rz erf erfc erfcinv erfcx "
     "erfinv exp exp10 exp2 expm1 fabs floor j0 j1 lgamma log log10 log1p log2 logb nearbyint "
     "normcdf normcdfinv rcbrt rcp64h rint round rsqrt sin sinh sinpi sqrt tan tanh tgamma trunc "
     "y0 y1"},
    {"double", "double, double",
     "atan2 copysign dadd_rd dadd_rn dadd_ru dadd_rz ddiv_rd ddiv_rn ddiv_ru ddiv_rz dmul_rd "
     "dmul_rn dmul_ru dmul_rz dsub_rd dsub_rn dsub_ru dsub_rz fdim fmax fmin fmod hypot "
     "nextafter pow remainder rhypot"},
    {"double", "double, double, double", "fma fma_rd fma_rn fma_ru fma_rz norm3d rnorm3d"},
    {"double", "double, double, double, double", "norm4d rnorm4d"},
    {"double", "double, double, int *", "remquo"},
    {"double", "double, double *", "modf"},
    {"double", "double, int *", "frexp"},
    {"double", "double, int", "ldexp powi scalbn"},
    {"double", "int, double", "jn yn"},
    {"double", "int, double const *", "norm rnorm"},
    {"double", "char const *", "nan"},
    {"double", "int", "int2double_rn"},
    {"double", "unsigned", "uint2double_rn"},
    {"double", "int, int", "hiloint2double"},
    {"double", "long long",
     "ll2double_rd ll2double_rn ll2double_ru ll2double_rz longlong_as_double"},
    {"double", "unsigned long long", "ull2double_rd ull2double_rn ull2double_ru ull2double_rz"},
    {"void", "float, float *, float *", "fast_sincosf sincosf sincospif"},
    {"void", "double, double *, double *", "sincos sincospi"},
    {"int", "float",
     "finitef float2int_rd float2int_rn float2int_ru float2int_rz float_as_int ilogbf isinff "
     "isnanf signbitf"},
    {"int", "double",
     "double2hiint double2int_rd double2int_rn double2int_ru double2int_rz double2loint ilogb "
     "isfinited isinfd isnand signbitd"},
    {"int", "int", "abs clz ffs popc"},
    {"int", "int, int", "hadd max min mul24 mulhi rhadd"},
    {"int", "int, int, int", "sad"},
    {"int", "long long", "clzll ffsll popcll"},
    {"unsigned", "float", "float2uint_rd float2uint_rn float2uint_ru float2uint_rz float_as_uint"},
    {"unsigned", "double", "double2uint_rd double2uint_rn double2uint_ru double2uint_rz"},
    {"unsigned", "unsigned", "brev"},
    {"unsigned", "unsigned, unsigned", "uhadd umax umin umul24 umulhi urhadd"},
    {"unsigned", "unsigned, unsigned, unsigned", "byte_perm usad"},
    {"unsigned short", "float", "float2half_rn"},
    {"long long", "float", "float2ll_rd float2ll_rn float2ll_ru float2ll_rz llrintf llroundf"},
    {"long long", "double",
     "double2ll_rd double2ll_rn double2ll_ru double2ll_rz double_as_longlong llrint llround"},
    {"long long", "long long", "llabs"},
    {"long long", "long long, long long", "llmax llmin mul64hi"},
    {"unsigned long long", "float", "float2ull_rd float2ull_rn float2ull_ru float2ull_rz"},
    {"unsigned long long", "double", "double2ull_rd double2ull_rn double2ull_ru double2ull_rz"},
    {"unsigned long long", "unsigned long long", "brevll"},
    {"unsigned long long", "unsigned long long, unsigned long long", "ullmax ullmin umul64hi"},
    {0},
};

/* The part of ocml that hiprtc's own header leaves out, without the __ocml_ prefix. */
static const struct family ocml[] = {
    {"float", "float",
     "acospi_f32 asinpi_f32 atanpi_f32 native_exp2_f32 native_recip_f32 native_rsqrt_f32 "
     "pred_f32 succ_f32 tanpi_f32"},
    {"float", "float, float", "atan2pi_f32 max_f32 maxmag_f32 min_f32 minmag_f32 powr_f32"},
    {"float", "float, float, float", "fmuladd_f32 mad_f32"},
    {"float", "float, int", "rootn_f32"},
    {"int", "float", "fpclassify_f32 isnormal_f32"},
    {"double", "double",
     "acospi_f64 asinpi_f64 atanpi_f64 native_recip_f64 native_rsqrt_f64 native_sqrt_f64 "
     "pred_f64 succ_f64 tanpi_f64"},
    {"double", "double, double", "atan2pi_f64 max_f64 maxmag_f64 min_f64 minmag_f64 powr_f64"},
    {"double", "double, double, double", "fmuladd_f64 mad_f64"},
    {"double", "double, int", "rootn_f64"},
    {"int", "double", "fpclassify_f64 isnormal_f64"},
    {0},
};

static const struct family other_builtins[] = {
    {"long", "double", "lrint lround"},
    {"long", "float", "lrintf lroundf"},
    {"long", "long", "labs"},
    {"double", "double, long", "scalbln"},
    {"float", "float, long", "scalblnf"},
    {"float", "float, float", "fdividef"},
    {0},
};

static bool find(const struct family *family, const char *name, size_t length,
                 struct prototype *ret)
{
    while (family->names && !word_in(family->names, name, length))
        family++;
    *ret = (struct prototype){family->result, family->parameters};
    return family->names != NULL;
}

bool library_find_device_function(enum vendor vendor, const char *name, size_t length,
                                  struct prototype *ret)
{
    const char *prefix = vendor == VENDOR_NVIDIA ? "__nv_" : "__ocml_";
    const size_t skipped = strlen(prefix);
    return vendor != VENDOR_HOST && length > skipped && starts_with(name, prefix) &&
           find(vendor == VENDOR_NVIDIA ? libdevice : ocml, name + skipped, length - skipped, ret);
}

bool library_find_builtin(const char *name, size_t length, struct prototype *ret)
{
    /* The intrinsics are built in only with two underscores in front. */
    static const char intrinsics[] =
        "brev brevll clz clzll double2hiint double2loint ffs ffsll finitef hadd hiloint2double "
        "half2float isfinited isinfd isinff isnand isnanf mul24 mul64hi mulhi popc popcll rcp64h "
        "rhadd sad saturatef signbitd signbitf uhadd umul24 umul64hi umulhi urhadd usad";
    const bool is_intrinsic = word_in(intrinsics, name, length) ||
                              (memchr(name, '_', length) && !starts_with(name, "cyl_"));
    return !is_intrinsic &&
           (find(libdevice, name, length, ret) || find(other_builtins, name, length, ret));
}

bool library_is_other_builtin(const char *name)
{
    const size_t length = strlen(name);
    if (!starts_with(name, "__"))
        return word_in(
            "clock fdivide free isfinite isinf isnan malloc memcpy memset printf signbit", name,
            length);
    struct prototype unused;
    return !strstr(name, "half") && find(libdevice, name + 2, length - 2, &unused);
}

bool library_is_overloaded(const char *name, size_t length)
{
    static const char names[] =
        "isfinite isinf isnan signbit "
        "abs acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 "
        "expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround "
        "log log10 log1p log2 logb lrint lround max min modf nearbyint nextafter pow remainder "
        "remquo rint round scalbln scalbn sin sinh sqrt tan tanh tgamma trunc";
    return word_in(names, name, length);
}

bool library_is_builtin_type(const char *name)
{
    const size_t length = strlen(name);
    return equals(name, "dim3") ||
           (length > 1 && strchr("1234", name[length - 1]) &&
            word_in("char uchar short ushort int uint long ulong longlong ulonglong float double",
                    name, length - 1));
}

bool library_is_shipped(const char *file)
{
    return starts_with(file, SHIPPED_HEADER_FOLDER "/");
}
