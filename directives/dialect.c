#include "directives/dialect.h"

#include "directives/declarator.h"
#include "directives/library.h"

#define CXX_ONLY_WORDS                                                                           \
    "and and_eq bitand bitor catch class compl concept const_cast consteval constinit co_await " \
    "co_return co_yield decltype delete dynamic_cast explicit export friend mutable namespace "  \
    "new noexcept not not_eq operator or or_eq private protected public reinterpret_cast "       \
    "requires static_cast template this throw try typeid typename using virtual xor xor_eq"

/* NULL if it is the same in C++. */
static const char *cxx_spelling(struct arena *arena, const struct token *word)
{
    static const char *const equivalents[][2] = {
        {"restrict", "__restrict__"},
        {"_Bool", "bool"},
        {"_Alignof", "alignof"},
        {"_Alignas", "alignas"},
        {"_Static_assert", "static_assert"},
        {"_Noreturn register", ""},
    };
    for (size_t i = 0; i < COUNT_OF(equivalents); i++)
        if (token_in(word, equivalents[i][0]))
            return equivalents[i][1];
    return token_in(word, CXX_ONLY_WORDS)
               ? arena_printf(arena, "__accd_%.*s", (int)word->length, word->start)
               : NULL;
}

const char *dialect_c_word(struct arena *arena, const struct token *word)
{
    const char *spelling = cxx_spelling(arena, word);
    return spelling ? spelling : token_text(arena, word);
}

static void respell_word(struct unit *unit, token_index at)
{
    const char *spelling = cxx_spelling(unit->arena, unit_token(unit, at));
    if (spelling)
        unit_respell(unit, at, spelling);
}

/* In C, `sqrt(x)` computes in double whatever x is. C++ would choose the float overload. */
static void keep_c_arithmetic(const struct function *function, token_index at)
{
    struct unit *unit = function->unit;
    const struct token *token = unit_token(unit, at);
    const bool is_parenthesised = unit_is(unit, at - 1, "(") && unit_is(unit, at + 1, ")");
    struct prototype prototype;
    if (token->kind == TOKEN_NAME && !unit->tokens.items[at].spelling &&
        unit_is_call(unit, at - is_parenthesised, at + is_parenthesised) &&
        library_find_builtin(token->start, token->length, &prototype) &&
        (strstr(prototype.parameters, "double") || token_is(token, "abs")) &&
        !unit_is_shadowed(function, token_text(unit->arena, token)))
        unit_surround(unit, at,
                      arena_printf(unit->arena, "static_cast<%s (*)(%s)>(", prototype.result,
                                   prototype.parameters),
                      ")");
}

/* Casts the initialiser of a pointer, and returns the comma or semicolon after the declarator. */
static token_index cast_initialiser(struct unit *unit, token_index star)
{
    token_index name = star;
    while (unit_in(unit, name, "* " QUALIFIER_WORDS))
        name++;
    token_index end = name;
    for (int conditionals = 0;
         end < unit->end && !unit_in(unit, end, conditionals ? "; ) ] }" : "; , ) ] }");
         end = unit_skip(unit, end))
        conditionals += unit_is(unit, end, "?") - unit_is(unit, end, ":");
    if (!unit_is(unit, star, "*") || !unit_is_name(unit, name) || !unit_is(unit, name + 1, "=") ||
        unit_is(unit, name + 2, "{"))
        return end;
    const char *spelling = unit->tokens.items[name].spelling;
    unit_surround(unit, name + 1, "",
                  arena_printf(unit->arena, " static_cast<decltype(%s)>(",
                               spelling ? spelling : unit_join(unit, name, name)));
    unit_surround(unit, end, ")", "");
    return end;
}

/* `T *p = q;` needs a cast in C++ when q is a `void *`. As an expression, it could not be valid. */
static void cast_pointer_initialisers(struct unit *unit, token_index star)
{
    token_index name = star;
    while (unit_in(unit, name, "* " QUALIFIER_WORDS))
        name++;
    const bool follows_pointer =
        unit_in(unit, star - 1, QUALIFIER_WORDS) && unit_is(unit, star - 2, "*");
    if (!unit_is_name(unit, star - 1) || unit_in(unit, star - 1, "return else do sizeof") ||
        follows_pointer || !unit_is_name(unit, name) || !unit_is(unit, name + 1, "="))
        return;
    for (token_index end = cast_initialiser(unit, star); unit_is(unit, end, ",");)
        end = cast_initialiser(unit, end + 1);
}

/* NVRTC has no compound literals, so `(T){...}` becomes `same<T>{...}`. */
static void rewrite_compound_literal(struct unit *unit, token_index open, bool is_in_body)
{
    const token_index close = unit_skip(unit, open) - 1;
    const bool is_head =
        (unit_is(unit, open - 1, ")") && !is_in_body) ||
        (unit_is_name(unit, open - 1) && !unit_in(unit, open - 1, "return else sizeof"));
    /* Clang has them, and keeps an array alive to the end of the block as C does. */
    if (is_head || !unit_is(unit, close + 1, "{") || unit_has(unit, open, close, "["))
        return;
    unit_respell(unit, open, " __accd_same<");
    unit_respell(unit, close, ">");
}

/* `float a[restrict static n]` is a pointer, and C++ takes none of what is in the brackets. */
static void empty_array_bounds(const struct function *function)
{
    struct unit *unit = function->unit;
    const token_index close = unit_skip(unit, function->parameters) - 1;
    for (token_index at = function->parameters + 1; at < close; at = unit_skip(unit, at))
        if (unit_is(unit, at, "[") && !unit_in(unit, at - 1, "] )"))
            unit_drop(unit, at + 1, unit_skip(unit, at) - 2);
}

void dialect_c_for_gpu(struct unit *unit)
{
    FOR_EACH(function, unit->functions) {
        empty_array_bounds(*function);
        for (token_index at = (*function)->body; at && at < (*function)->last; at++)
            keep_c_arithmetic(*function, at);
    }
    for (token_index at = 1; at < unit->end; at++) {
        if (unit_is_name(unit, at))
            respell_word(unit, at);
        else if (unit_token(unit, at)->kind == TOKEN_CHARACTER)
            unit_surround(unit, at, "(+", ")"); /* an int, as `sizeof` shows */
    }
    for (token_index at = 1, body_end = 0; at < unit->end; at++) {
        if (unit_is(unit, at, "{") && at >= body_end)
            body_end = unit_skip(unit, at);
        else if (unit_is(unit, at, "("))
            rewrite_compound_literal(unit, at, at < body_end);
        else if (unit_is(unit, at, "*"))
            cast_pointer_initialisers(unit, at);
    }
    text_puts(&unit->prologue, "template <class T> using __accd_same = T;\nextern \"C\" {\n");
    text_puts(&unit->epilogue, "}\n");
}

void dialect_cuda_for_host(struct unit *unit)
{
    for (token_index at = 1; at < unit->end; at++) {
        if (unit_skip_attribute(unit, at) > at)
            at = unit_skip_attribute(unit, at) - 1;
        else if (unit_in(unit, at, "__device__ __host__ __constant__ __noinline__"))
            unit_drop(unit, at, at);
        else if (unit_is(unit, at, "__forceinline__"))
            unit_respell(unit, at, "inline __attribute__((always_inline))");
    }
}

static void place_variable(const struct program *program, struct unit *unit, struct extent variable)
{
    token_index end = variable.first;
    bool is_const = false;
    bool has_place = false;
    for (; end < variable.last && !unit_is(unit, end, "="); end = unit_skip(unit, end)) {
        is_const = unit_is(unit, end, "const") || (is_const && !unit_is(unit, end, "*"));
        has_place |= unit_skip_attribute(unit, end) > end &&
                     unit_has(unit, end, unit_skip_attribute(unit, end) - 1,
                              "device constant shared managed asm __asm__");
    }
    const bool is_static = unit_has(unit, variable.first, end, "static");
    const bool is_linked = !is_static && (program->units.count > 1 || program->is_relocatable);
    /* In C++ a constant is private to its unit unless it says otherwise. */
    if (unit->is_c && is_linked && is_const && end < variable.last &&
        !unit_has(unit, variable.first, end, "extern"))
        unit_surround(unit, variable.first, "extern ", "");
    if (!(is_static && is_const) && !has_place)
        unit_surround(unit, variable.first, "__attribute__((device)) ", "");
}

void dialect_place_cxx_variable(const struct program *program, struct unit *unit,
                                struct extent variable)
{
    /* Constants are on the device as they are, and the rest are not variables. */
    if (!unit->is_c && program->target.vendor != VENDOR_HOST &&
        !unit_has(unit, variable.first, variable.first + 1,
                  "template class enum const constexpr") &&
        !unit_has(unit, variable.first, variable.last, "__device__ __constant__ __shared__") &&
        unit_token(unit, variable.first + 1)->kind != TOKEN_STRING)
        place_variable(program, unit, variable);
}

void dialect_everything_on_gpu(const struct program *program, struct unit *unit)
{
    FOR_EACH(variable, unit->variables)
        if (unit->is_c)
            place_variable(program, unit, *variable);
    /* NVRTC has an option for the rest. */
    if (program->target.vendor != VENDOR_AMD)
        return;
    const char *prologue = arena_strdup(unit->arena, text_string(&unit->prologue));
    unit->prologue.length = 0;
    text_printf(&unit->prologue, "#pragma clang force_cuda_host_device begin\n%s", prologue);
    /* Clang would make a kernel template a device function too, and reject its instances. */
    FOR_EACH(each, unit->functions) {
        const struct function *function = *each;
        if (!function->is_kernel || !function->is_template)
            continue;
        unit_surround(unit, function->first, "_Pragma(\"clang force_cuda_host_device end\") ", "");
        unit_surround(unit, function->body ? function->body : function->last, "",
                      " _Pragma(\"clang force_cuda_host_device begin\")");
    }
}
