#include "tests/gpu/math_calls.h"

#include "tests/support/sandbox.h"

/* x lies between 0 and 1, y between 1 and 4, and n is a small integer. */
static const struct {
    const char *names;
    const char *arguments; /* @ stands for the variables' type */
    const char *integer_arguments;
} families[] = {
    {"acos asin atanh", "x@", "n * 0"},
    {"acosh atan cos sin tan asinh cosh sinh tanh exp exp2 expm1 ilogb log log10 log1p log2 logb "
     "cbrt fabs sqrt erf erfc lgamma tgamma ceil floor nearbyint rint lrint llrint round lround "
     "llround trunc",
     "y@", "n"},
    {"atan2 hypot pow fmod remainder copysign nextafter fdim fmax fmin", "y@, x@", "n, yd"},
    {"nexttoward", "y@, xd", "n, xd"},
    {"fma", "x@, y@, y@", "n, xf, yd"},
    {"frexp", "y@, &exponent", "n, &exponent"},
    {"ldexp scalbn scalbln", "y@, n", "n, n"},
    {"remquo", "y@, x@, &exponent", "n, yf, &exponent"},
    {"modf", "y@, &whole@"},
};

/* The classification macros may give any non-zero value. */
static const char *const tests[] = {"fpclassify(x@) == FP_NORMAL",
                                    "isfinite(x@) != 0",
                                    "isinf(x@ * INFINITY) != 0",
                                    "isnan(x@) != 0",
                                    "isnormal(x@) != 0",
                                    "signbit(-x@) != 0",
                                    "isgreater(x@, yd) != 0",
                                    "isless(x@, yd) != 0",
                                    "isgreaterequal(x@, x@) != 0",
                                    "islessequal(y@, xd) != 0",
                                    "islessgreater(x@, yd) != 0",
                                    "isunordered(x@, NAN) != 0",
                                    "ilogb(x@ * 0) == FP_ILOGB0",
                                    "ilogb(x@ * NAN) == FP_ILOGBNAN",
                                    "isnan(x@ + nan(\"\") + nanf(\"\")) != 0",
                                    "isinf(x@ + HUGE_VAL + HUGE_VALF) != 0",
                                    "nexttoward(x@, yd) > x@"};

static void add(math_call_list *calls, const char *pattern, const char *type)
{
    PUSH(&test_arena, *calls,
         (struct math_call){string_replace(&test_arena, pattern, "@", type), equals(type, "f")});
}

math_call_list math_calls(enum math_language language)
{
    const char *scope = language == MATH_CXX ? "std::" : "";
    math_call_list calls = {0};
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        string_list names = {0};
        string_split(&test_arena, families[i].names, " ", &names);
        FOR_EACH(name, names) {
            add(&calls, format("%s%s(%s)", scope, *name, families[i].arguments), "d");
            add(&calls, format("%s%sf(%s)", scope, *name, families[i].arguments), "f");
            if (language == MATH_C)
                continue;
            add(&calls, format("std::%s(%s)", *name, families[i].arguments), "f");
            if (families[i].integer_arguments)
                add(&calls, format("std::%s(%s)", *name, families[i].integer_arguments), "d");
        }
    }
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        add(&calls, format("%s%s", scope, tests[i]), "d");
        add(&calls, format("%s%s", scope, tests[i]), "f");
    }
    if (language == MATH_CXX)
        add(&calls, "std::isfinite(n) + std::isinf(n) + std::isnan(n) + std::signbit(-n)", "d");
    return calls;
}

const char *math_kernel(enum math_language language, const math_call_list *calls)
{
    struct text source = {.arena = &test_arena};
    text_printf(
        &source,
        "#include <accd/kernel.h>\n#include <%s>\n"
        "ACCD_KERNEL(k, i, count, (double *, rows), (int, count))\n{\n"
        "    const double xd = (7 * i %% 29 + 2) / 32.0, yd = (67 + 3 * (i %% 61)) / 64.0;\n"
        "    const float xf = (float)xd, yf = (float)yd;\n"
        "    const int n = 1 + (int)(i %% 5);\n"
        "    int exponent;\n    double wholed;\n    float wholef;\n"
        "    rows += i * %zu;\n",
        language == MATH_CXX ? "cmath" : "math.h", calls->count);
    FOR_EACH(call, *calls)
        text_printf(&source, "    *rows++ = (double)(%s);\n", call->text);
    text_puts(&source, "}\n");
    return source.data;
}
