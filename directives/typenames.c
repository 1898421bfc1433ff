#include "directives/typenames.h"

#include "directives/declarator.h"

static const char no_gpu_warnings[] = "#ifdef __clang__\n"
                                      "#pragma clang diagnostic ignored \"-Weverything\"\n"
                                      "#else\n"
                                      "#pragma nv_diag_suppress 177, 2473\n"
                                      "#endif\n";

static const char traits[] =
    "namespace __accd {\n"
    "template <class T, class = void> struct size { static const int value = 0; };\n"
    "template <class T> struct size<T &> : size<void> {};\n"
    "template <class T> struct size<T, decltype(void(sizeof(T *) + sizeof(T)))> {\n"
    "    static const int value = sizeof(T);\n"
    "};\n"
    "template <class F, int... Sizes> struct sized;\n"
    "template <class F> struct type_of;\n"
    "template <class R, class... A> struct type_of<R(A...)> {\n"
    "    typedef R result; typedef R plain(A...); typedef void parameters(A...);\n"
    "    typedef sized<plain, size<R>::value, size<A>::value...> shape;\n"
    "};\n"
    "template <int I, class F> struct parameter;\n"
    "template <class A, class... B> struct parameter<0, void(A, B...)> { typedef A type; };\n"
    "template <int I, class A, class... B>\n"
    "struct parameter<I, void(A, B...)> : parameter<I - 1, void(B...)> {};\n"
    "template <class A, class B> struct same { static const bool value = false; };\n"
    "template <class A> struct same<A, A> { static const bool value = true; };\n";

static const char noexcept_traits[] =
    "template <class R, class... A> struct type_of<R(A...) noexcept> : type_of<R(A...)> {};\n";

const char *typenames_line_marker(struct arena *arena, struct place place)
{
    return arena_printf(arena, "#line %u %s\n", place.line, string_literal(arena, place.file));
}

const char *typenames_marker_in(const struct unit *unit, struct place place)
{
    /* The 3 makes it a system header, about which nothing warns. */
    return unit->is_for_host ? arena_printf(unit->arena, "# %u %s 3\n", place.line,
                                            string_literal(unit->arena, place.file))
                             : typenames_line_marker(unit->arena, place);
}

void typenames_write_twin(const struct function *function, token_index first, token_index last,
                          const char *name)
{
    struct unit *unit = function->unit;
    struct text *out = &unit->epilogue;
    for (token_index at = first; at <= last; at++) {
        const bool is_specifier =
            at < function->name_first &&
            (unit_in(unit, at, SPECIFIER_WORDS) || unit_token(unit, at)->kind == TOKEN_STRING);
        if (unit_skip_attribute(unit, at) > at) {
            at = unit_skip_attribute(unit, at) - 1;
        } else if (at == function->name_first) {
            text_printf(out, " %s", name);
            at = function->name_last;
        } else if (!is_specifier) {
            text_puts(out, at == first || unit_is(unit, at - 1, ")") ? " " : "");
            unit_copy_token(unit, at, out);
        }
    }
}

void typenames_add_traits(struct unit *unit)
{
    struct text *out = &unit->epilogue;
    if (strstr(text_string(out), "namespace __accd {"))
        return;
    text_printf(out, "%s%s%s", typenames_marker_in(unit, (struct place){"accd-bindings", 1}),
                unit->is_for_host ? "" : no_gpu_warnings, traits);
    if (!unit->is_for_host)
        text_printf(out, "#ifdef __cpp_noexcept_function_type\n%s#endif\n", noexcept_traits);
    else if (strstr(unit->text, "#define __cpp_noexcept_function_type "))
        text_puts(out, noexcept_traits);
    text_puts(out, "}\n");
}

const char *typenames_declare(const struct function *function, struct place place,
                              const char *label, bool with_result)
{
    struct unit *unit = function->unit;
    struct text *out = &unit->epilogue;
    typenames_add_traits(unit);
    const char *marker = typenames_marker_in(unit, place);
    const char *twin = arena_printf(unit->arena, "__accd_twin_%s", label);
    text_printf(out, "%s%s%s", marker, function->scope->opening,
                unit->is_for_host ? "" : "__attribute__((device))");
    if (with_result) {
        typenames_write_twin(function, function->first, function->head_last, twin);
    } else {
        text_printf(out, " void %s", twin);
        typenames_write_twin(function, function->parameters,
                             unit_skip(unit, function->parameters) - 1, twin);
    }
    text_printf(out, ";%s\n%stypedef __accd::type_of<decltype(::%s%s)> __accd_type_%s;\n",
                function->scope->closing, marker, function->scope->full_path, twin, label);
    return arena_printf(unit->arena, "__accd_type_%s", label);
}
