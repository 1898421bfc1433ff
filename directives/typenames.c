#include "directives/typenames.h"

#include "directives/declarator.h"

static const char traits[] =
    "#line 1 \"accd-bindings\"\n"
    "#ifdef __clang__\n"
    "#pragma clang diagnostic ignored \"-Weverything\"\n"
    "#else\n"
    "#pragma nv_diag_suppress 177, 2473\n"
    "#endif\n"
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
    "#ifdef __cpp_noexcept_function_type\n"
    "template <class R, class... A> struct type_of<R(A...) noexcept> : type_of<R(A...)> {};\n"
    "#endif\n"
    "template <int I, class F> struct parameter;\n"
    "template <class A, class... B> struct parameter<0, void(A, B...)> { typedef A type; };\n"
    "template <int I, class A, class... B>\n"
    "struct parameter<I, void(A, B...)> : parameter<I - 1, void(B...)> {};\n"
    "template <class A, class B> struct same { static const bool value = false; };\n"
    "template <class A> struct same<A, A> { static const bool value = true; };\n"
    "}\n";

const char *typenames_line_marker(struct arena *arena, struct place place)
{
    return arena_printf(arena, "#line %u %s\n", place.line, string_literal(arena, place.file));
}

/* Copies a declaration, or the part of it from its name on, without what is not part of its type.
 */
static void write_twin(const struct function *function, token_index first, token_index last,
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
    if (!strstr(text_string(&unit->epilogue), "namespace __accd {"))
        text_puts(&unit->epilogue, traits);
}

const char *typenames_declare(const struct function *function, struct place place,
                              const char *label, bool with_result)
{
    struct unit *unit = function->unit;
    struct text *out = &unit->epilogue;
    typenames_add_traits(unit);
    const char *marker = typenames_line_marker(unit->arena, place);
    const char *twin = arena_printf(unit->arena, "__accd_twin_%s", label);
    text_printf(out, "%s%s__attribute__((device))", marker, function->scope->opening);
    if (with_result) {
        write_twin(function, function->first, function->head_last, twin);
    } else {
        text_printf(out, " void %s", twin);
        write_twin(function, function->parameters, unit_skip(unit, function->parameters) - 1, twin);
    }
    text_printf(out, ";%s\n%stypedef __accd::type_of<decltype(::%s%s)> __accd_type_%s;\n",
                function->scope->closing, marker, function->scope->full_path, twin, label);
    return arena_printf(unit->arena, "__accd_type_%s", label);
}
