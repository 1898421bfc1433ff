#include "backends/squares.h"

#include "backends/options.h"

static bool mentions_pow(const char *text)
{
    for (const char *at = text; (at = strstr(at, "pow")); at++) {
        const char *end = at + strlen("pow") + starts_with(at, "powf");
        if ((at == text || !lexer_is_name_character(at[-1])) && !lexer_is_name_character(*end))
            return true;
    }
    return false;
}

/* NVRTC only declares these, and takes a definition in place of its own. It squares by itself for
 * pow(double, int). */
void squares_add_for_nvrtc(const struct build *build, struct rtc_run *run)
{
    /* GCC's device code has a pow of its own, which a second one would clash with. */
    if (build->extension || !mentions_pow(run->text))
        return;
    const bool is_fast =
        options_have(&build->options, STRINGS("-use_fast_math", "--use_fast_math"));
    run->text = arena_printf(
        build->arena,
        "extern \"C\" {\n"
        "__device__ double __nv_pow(double, double);\n"
        "__device__ float __nv_powf(float, float);\n"
        "__device__ float __nv_powif(float, int);\n"
        "__device__ inline double pow(double x, double y) { return y == 2 ? x * x : __nv_pow(x, "
        "y); }\n"
        "__device__ inline float powf(float x, float y) { return y == 2 ? x * x : %s(x, y); }\n"
        "}\n"
        "__device__ inline float pow(float x, float y) { return powf(x, y); }\n"
        "__device__ inline float pow(float x, int y) { return y == 2 ? x * x : __nv_powif(x, y); "
        "}\n%s",
        is_fast ? "__powf" : "__nv_powf", run->text);
}

/* hiprtc's header defines pow by ocml's functions. Macros turn its calls into calls of ours. */
void squares_add_for_hiprtc(struct arena *arena, struct rtc_run *run)
{
    static const struct {
        const char *name;
        const char *base;
        const char *exponent;
    } powers[] = {{"pow_f32", "float", "float"},
                  {"pow_f64", "double", "double"},
                  {"pown_f32", "float", "int"},
                  {"pown_f64", "double", "int"}};
    if (!mentions_pow(run->text))
        return;
    struct text text = {.arena = arena};
    for (size_t i = 0; i < COUNT_OF(powers); i++) {
        PUSH(arena, run->options,
             arena_printf(arena, "-D__ocml_%s=__accd_ocml_%s", powers[i].name, powers[i].name));
        text_printf(&text,
                    "#undef __ocml_%1$s\n"
                    "extern \"C\" __attribute__((device, const)) %2$s __ocml_%1$s(%2$s, %3$s);\n"
                    "extern \"C\" __attribute__((device, always_inline)) inline %2$s "
                    "__accd_ocml_%1$s(%2$s x, %3$s y) "
                    "{ return __builtin_constant_p(y) && y == 2 ? x * x : __ocml_%1$s(x, y); }\n",
                    powers[i].name, powers[i].base, powers[i].exponent);
    }
    text_puts(&text, run->text);
    run->text = text.data;
}
