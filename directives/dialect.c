#include "directives/dialect.h"

#include "directives/declarator.h"
#include "directives/library.h"

#define CXX_ONLY_WORDS                                                                           \
    "and and_eq bitand bitor catch class compl concept const_cast consteval constinit co_await " \
    "co_return co_yield decltype delete dynamic_cast explicit export friend mutable namespace "  \
    "new noexcept not not_eq operator or or_eq private protected public reinterpret_cast "       \
    "requires static_cast template this throw try typeid typename using virtual xor xor_eq"

static void respell_word(struct unit *unit, token_index at)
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
        if (unit_in(unit, at, equivalents[i][0]))
            unit_respell(unit, at, equivalents[i][1]);
    if (unit_in(unit, at, CXX_ONLY_WORDS))
        unit_surround(unit, at, "__accd_", "");
}

/* In C, `sqrt(x)` computes in double whatever x is. C++ would choose the float overload. */
static void keep_c_arithmetic(const struct program *program, struct unit *unit, token_index at)
{
    const struct token *token = unit_token(unit, at);
    const struct name *name = program_name_at(program, unit, at);
    struct prototype prototype;
    if (unit_is(unit, at + 1, "(") && !unit_in(unit, at - 1, ". -> " BUILTIN_TYPE_WORDS) &&
        !(name && name->replacement) && !token_in(token, "min max") &&
        library_is_overloaded(token->start, token->length) &&
        library_find_builtin(token->start, token->length, &prototype))
        unit_surround(unit, at,
                      arena_printf(unit->arena, "static_cast<%s (*)(%s)>(", prototype.result,
                                   prototype.parameters),
                      ")");
}

/* `T *p = q;` needs a cast in C++ when q is a `void *`. */
static void cast_pointer_initialiser(struct unit *unit, token_index name)
{
    token_index star = name - 1;
    while (unit_in(unit, star, QUALIFIER_WORDS))
        star--;
    token_index type = star;
    while (unit_is(unit, type, "*"))
        type--;
    if (type == star || !unit_is(unit, name + 1, "=") || unit_is(unit, name + 2, "{") ||
        !unit_is_name(unit, type) || unit_in(unit, type, "return else do sizeof"))
        return;
    token_index end = name + 2;
    for (int conditionals = 0;
         end < unit->end && !unit_in(unit, end, conditionals ? "; ) }" : "; , ) }");
         end = unit_skip(unit, end))
        conditionals += unit_is(unit, end, "?") - unit_is(unit, end, ":");
    struct text declared = {.arena = unit->arena};
    unit_copy_token(unit, name, &declared);
    unit_surround(unit, name + 1, "", arena_printf(unit->arena, " (decltype(%s))(", declared.data));
    unit_surround(unit, end, ")", "");
}

/* NVRTC has no compound literals, so `(T){...}` becomes `T{...}`. */
static void rewrite_compound_literal(struct unit *unit, token_index open)
{
    const token_index name = open + 1 + unit_in(unit, open + 1, "struct union");
    const bool is_head = unit_is(unit, open - 1, ")") ||
                         (unit_is_name(unit, open - 1) && !unit_is(unit, open - 1, "return"));
    if (is_head || !unit_is_name(unit, name) || !unit_is(unit, name + 1, ")") ||
        !unit_is(unit, name + 2, "{"))
        return;
    for (token_index at = open; at <= name + 1; at++)
        if (at != name)
            unit_respell(unit, at, " ");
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

void dialect_c_for_gpu(const struct program *program, struct unit *unit)
{
    FOR_EACH(function, unit->functions)
        empty_array_bounds(*function);
    for (token_index at = 1; at < unit->end; at++) {
        if (unit_is_name(unit, at)) {
            respell_word(unit, at);
            keep_c_arithmetic(program, unit, at);
            cast_pointer_initialiser(unit, at);
        } else if (unit_is(unit, at, "(")) {
            rewrite_compound_literal(unit, at);
        } else if (unit_token(unit, at)->kind == TOKEN_CHARACTER) {
            unit_surround(unit, at, "(+", ")"); /* an int, as `sizeof` shows */
        }
    }
    text_puts(&unit->prologue, "extern \"C\" {\n");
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

static void place_c_variable(const struct program *program, struct unit *unit,
                             struct extent variable)
{
    token_index end = variable.first;
    while (end < variable.last && !unit_is(unit, end, "="))
        end = unit_skip(unit, end);
    const bool is_const = unit_has(unit, variable.first, end, "const");
    const bool is_static = unit_has(unit, variable.first, end, "static");
    const bool is_linked = !is_static && (program->units.count > 1 || program->is_relocatable);
    /* In C++ a constant is private to its unit unless it says otherwise. */
    if (is_linked && is_const && end < variable.last &&
        !unit_has(unit, variable.first, end, "extern"))
        unit_surround(unit, variable.first, "extern ", "");
    if (!(is_static && is_const) &&
        !unit_has(unit, variable.first, end, "device constant shared managed asm __asm__"))
        unit_surround(unit, variable.first, "__attribute__((device)) ", "");
}

void dialect_everything_on_gpu(const struct program *program, struct unit *unit)
{
    FOR_EACH(variable, unit->variables)
        if (unit->is_c)
            place_c_variable(program, unit, *variable);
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
