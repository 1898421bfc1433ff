#include "directives/builtins.h"

#include "directives/declarator.h"
#include "directives/library.h"
#include "directives/routines.h"
#include "directives/scan.h"
#include "directives/signature.h"

static bool is_library_token(const struct unit *unit, token_index at)
{
    const struct place place = unit_token(unit, at)->place;
    return library_is_shipped(place.file) || (unit->is_for_host && place.is_in_system_header);
}

static const char *prototype_text(struct arena *arena, struct prototype prototype)
{
    return arena_printf(arena, "%s(%s)", prototype.result, prototype.parameters);
}

static struct function *find_global(const struct unit *unit, const char *name)
{
    FOR_EACH(each, unit->functions) {
        struct function *function = *each;
        if (equals(function->name, name) && !function->is_member && !*function->scope->path &&
            !library_is_shipped(function_place(function).file))
            return function;
    }
    return NULL;
}

const char *builtins_declare(struct unit *const *units, size_t count, const struct unit *unit,
                             const string_list *names)
{
    struct text declarations = {.arena = unit->arena};
    struct prototype prototype;
    FOR_EACH(written, *names) {
        const char *name = unqualified(*written);
        const bool is_global =
            name == *written || name == *written + 2 || starts_with(*written, "std::");
        if (!is_global || !library_find_builtin(name, strlen(name), &prototype) ||
            find_global(unit, name))
            continue;
        struct function *other = NULL;
        for (size_t i = 0; i < count && !other; i++)
            other = find_global(units[i], name);
        if (!other || (!other->is_internal &&
                       equals(signature_text(other), prototype_text(unit->arena, prototype))))
            text_printf(&declarations, "extern \"%s\" %s %s(%s);\n",
                        !other || other->has_c_linkage ? "C" : "C++", prototype.result, name,
                        prototype.parameters);
    }
    return declarations.data;
}

static bool is_in_vendor_header(const struct unit *unit, const char *name)
{
    return (starts_with(name, "__ocml_") || starts_with(name, "__ockl_")) &&
           strstr(unit->vendor_header, arena_printf(unit->arena, " %s(", name));
}

bool builtins_has(const struct program *program, const struct unit *unit, const char *name)
{
    struct prototype unused;
    return library_find_builtin(name, strlen(name), &unused) ||
           library_find_device_function(program->target.vendor, name, strlen(name), &unused) ||
           library_is_other_builtin(name) || is_in_vendor_header(unit, name);
}

void builtins_declare_device_function(const struct program *program, struct unit *unit,
                                      const char *name)
{
    struct prototype prototype;
    if (!library_find_device_function(program->target.vendor, name, strlen(name), &prototype) ||
        is_in_vendor_header(unit, name))
        return;
    const char *declaration =
        arena_printf(program->arena, "extern \"C\" __attribute__((device)) %s %s(%s);\n",
                     prototype.result, name, prototype.parameters);
    if (!strstr(text_string(&unit->prologue), declaration))
        text_puts(&unit->prologue, declaration);
}

const char *builtins_spelling(const struct program *program, const struct unit *unit,
                              const char *name)
{
    const char *last = unqualified(name);
    const struct name *known = program_name(program, last, strlen(last));
    for (size_t i = 0; known && i < known->functions.count; i++) {
        const struct function *function = known->functions.items[i];
        const char *spelling =
            function->unit == unit ? unit->tokens.items[function->name_last].spelling : NULL;
        if (spelling)
            return arena_printf(program->arena, "%.*s%s", (int)(last - name), name, spelling);
    }
    return name;
}

static bool has_arithmetic_parameters(struct function *function)
{
    string_list words = {0};
    string_split(function->unit->arena, signature_parameters(function), "(), *", &words);
    FOR_EACH(word, words)
        if (!word_in(BUILTIN_TYPE_WORDS " const", *word, strlen(*word)))
            return false;
    return true;
}

static bool may_collide(const struct function *function)
{
    return !function->is_kernel && !library_is_shipped(function_place(function).file) &&
           (!*function->scope->full_path || function->has_c_linkage);
}

/* Whether the user's function takes the place of a built-in one, rather than overloading it. */
static bool takes_over(struct program *program, struct function *function)
{
    const char *name = function->name;
    if (!may_collide(function) ||
        !(function->body || routine_is_forwarded(program, routine_of(function))))
        return false;
    /* `template <class T> T max(T, T)` would lose to the vendor's plain overloads. */
    if (function->is_template)
        return library_is_overloaded(name, strlen(name)) &&
               !strpbrk(signature_parameters(function), "<:");
    if (starts_with(name, "make_") && library_is_builtin_type(name + strlen("make_")))
        return scan_find_type(function->unit, function->scope, name + strlen("make_")) != NULL;
    /* No list of the intrinsics is complete, and NVRTC would call one in place of the target. */
    const bool may_be_intrinsic =
        starts_with(name, "__") && routine_is_forwarded(program, routine_of(function));
    return (may_be_intrinsic || builtins_has(program, function->unit, name)) &&
           (function->has_c_linkage || has_arithmetic_parameters(function));
}

/* Earlier code has relied on <math.h> to declare the function that the user goes on to define. */
static void declare_early(struct function *function, const char *replacement)
{
    struct unit *unit = function->unit;
    struct prototype prototype;
    if (!function->is_internal && !function->is_constexpr &&
        library_find_builtin(function->name, strlen(function->name), &prototype) &&
        equals(signature_text(function), prototype_text(unit->arena, prototype)))
        text_printf(&unit->prologue, "%s%s %s(%s);\n",
                    function->has_c_linkage ? "extern \"C\" " : "", prototype.result, replacement,
                    prototype.parameters);
}

/* A token of the headers after which they have declared every overload of a name, or 0. On a GPU
 * those are in one header, or else built in. */
static token_index library_declaration(const struct unit *unit, const char *name)
{
    token_index found = 0;
    for (token_index at = 1; at < unit->end; at++) {
        if (!unit_is(unit, at, name))
            continue;
        found = is_library_token(unit, at) ? at : found;
        if (!unit->is_for_host)
            break;
    }
    return found;
}

/* Arguments of other types still find the library's overloads, as they would have. */
static void keep_overloads(struct unit *unit, const char *name, const char *replacement)
{
    const char *fallback =
        arena_printf(unit->arena,
                     "template <class... A> inline auto %s(A... a) -> decltype(::%s(a...)) "
                     "{ return ::%s(a...); }",
                     replacement, name, name);
    token_index at = library_declaration(unit, name);
    while (at > 0 && at < unit->end - 1 && is_library_token(unit, at + 1))
        at++;
    if (at > 0)
        unit_surround(unit, at, "", arena_printf(unit->arena, " extern \"C++\" { %s }", fallback));
    else if (!unit->is_for_host)
        text_printf(&unit->prologue, "%s\n", fallback);
}

static void rename_function(const struct program *program, const struct name *name,
                            struct function *first)
{
    struct unit *unit = first->unit;
    const char *replacement = arena_printf(program->arena, "__accd_%s", first->name);
    const bool keeps_overloads =
        !unit->is_c && library_is_overloaded(first->name, strlen(first->name));
    if (keeps_overloads)
        keep_overloads(unit, first->name, replacement);
    bool is_declared = false;
    for (token_index at = 1; at < unit->end; at++) {
        if (program_name_at(program, unit, at) != name || is_library_token(unit, at))
            continue;
        if (at < first->first && !is_declared && !unit_is(unit, at + 1, ";")) {
            declare_early(first, replacement);
            is_declared = true;
        }
        const bool is_in_std = unit_is(unit, at - 1, "::") && unit_is(unit, at - 2, "std") &&
                               !(unit_is(unit, at - 3, "::") && unit_is(unit, at - 4, "cuda"));
        const token_index start = at - (is_in_std ? 2 : unit_is(unit, at - 1, "::"));
        if (unit_is(unit, start - 1, "using") && keeps_overloads)
            unit_surround(unit, at, "", arena_printf(program->arena, "; using ::%s", replacement));
        if (unit_is(unit, start - 1, "using") || (is_in_std && unit_in(unit, at, "min max")))
            continue;
        if (is_in_std)
            unit_drop(unit, start - unit_is(unit, start - 1, "::"), start);
        unit_respell(unit, at, replacement);
    }
}

/* The vendor's declaration stands, so a wrong one by the user is an error rather than a bad call.
 */
static void drop_redeclaration(struct program *program, struct function *function)
{
    const char *name = function->name;
    struct prototype prototype;
    const bool is_builtin = library_find_builtin(name, strlen(name), &prototype);
    const bool is_known = is_builtin || library_find_device_function(program->target.vendor, name,
                                                                     strlen(name), &prototype);
    const bool agrees =
        is_known ? equals(signature_text(function), prototype_text(program->arena, prototype))
                 : function->has_c_linkage;
    if (agrees && !function->shares_declaration)
        unit_drop(function->unit, function->first, function->last);
    else if (!agrees && is_known && !is_builtin)
        program_error(program, function_place(function), "'%s' is %s in the device library, not %s",
                      name, prototype_text(program->arena, prototype), signature_text(function));
}

/* Returns whether the unit has a function of this name that takes a built-in one's place. */
static bool rename_in_unit(const struct program *program, const struct unit *unit,
                           const struct name *name)
{
    FOR_EACH(function, name->functions) {
        if ((*function)->unit == unit && (*function)->symbol->replaces_builtin) {
            rename_function(program, name, *function);
            return true;
        }
    }
    return false;
}

static void separate_in_unit(struct program *program, struct unit *unit, const struct name *name)
{
    if (rename_in_unit(program, unit, name))
        return;
    FOR_EACH(function, name->functions)
        if ((*function)->unit == unit && may_collide(*function) && !(*function)->is_template &&
            builtins_has(program, unit, (*function)->name) &&
            !symbol_definition((*function)->symbol, NULL))
            drop_redeclaration(program, *function);
}

static void separate_name(struct program *program, struct name *name)
{
    const struct function *any = name->functions.items[0];
    if (!builtins_has(program, any->unit, any->name) && !starts_with(any->name, "make_") &&
        !name->has_routine)
        return;
    program_group(program, name);
    FOR_EACH(function, name->functions)
        (*function)->symbol->replaces_builtin |= takes_over(program, *function);
    FOR_EACH(unit, program->units)
        separate_in_unit(program, *unit, name);
}

static void rename_everywhere(struct unit *unit, const char *name)
{
    const char *replacement = arena_printf(unit->arena, "__accd_%s", name);
    for (token_index at = 1; at < unit->end; at++)
        if (unit_is(unit, at, name))
            unit_respell(unit, at, replacement);
}

/* C leaves names such as `norm` free. Only a static variable's is of no concern to others. */
static void separate_variable(const struct program *program, struct unit *unit,
                              struct extent variable)
{
    bool is_static = false;
    bool is_in_initialiser = false;
    for (token_index at = variable.first; at < variable.last; at = unit_skip(unit, at)) {
        is_static |= unit_is(unit, at, "static");
        is_in_initialiser =
            unit_is(unit, at, "=") || (is_in_initialiser && !unit_is(unit, at, ","));
        if (is_static && !is_in_initialiser && unit_in(unit, at + 1, "= , ; [") &&
            builtins_has(program, unit, unit_join(unit, at, at)))
            rename_everywhere(unit, unit_join(unit, at, at));
    }
}

static void separate_tokens(const struct program *program, struct unit *unit)
{
    for (const struct type_name *type = unit->types; type; type = type->hh.next)
        if (library_is_builtin_type(type->path) && (type->first || type->members))
            rename_everywhere(unit, type->path);
    for (size_t i = 0; unit->is_c && i < unit->variables.count; i++)
        separate_variable(program, unit, unit->variables.items[i]);
    struct prototype unused;
    for (token_index at = 1; at < unit->end; at++) {
        const struct token *token = unit_token(unit, at);
        if (library_find_device_function(program->target.vendor, token->start, token->length,
                                         &unused))
            builtins_declare_device_function(program, unit, token_text(program->arena, token));
    }
}

void builtins_separate(struct program *program)
{
    for (struct name *name = program->names; name; name = name->hh.next)
        separate_name(program, name);
    FOR_EACH(unit, program->units)
        separate_tokens(program, *unit);
}

/* The host's headers leave no room for a static `exp10`, or for a `sin(float)` beside std's. */
static bool clashes_with_header(const struct name *name, struct function *own)
{
    FOR_EACH(each, name->functions) {
        struct function *other = *each;
        if (other->unit != own->unit || !is_library_token(other->unit, other->name_last))
            continue;
        if (*other->scope->path ? equals(other->scope->path, "std::") && !other->is_template &&
                                      !own->is_template && signature_has_same_parameters(other, own)
                                : program_hides_library(own, other))
            return true;
    }
    return false;
}

/* Compilers forgive one declaration that differs from the header's in this, but not a second. */
static void repeat_exception_specification(const struct function *own)
{
    struct unit *unit = own->unit;
    const token_index close = unit_skip(unit, own->parameters) - 1;
    if (!unit_has(unit, close, own->head_last, "noexcept throw"))
        unit_surround(unit, close, "", signature_exception_specification(own));
}

/* GCC turns a sine and a cosine into a call of the symbol `sincos`, even in that function's body.
 */
static void hide_from_fusion(const struct program *program, const struct function *own)
{
    if (!own->unit->is_c && !own->has_c_linkage)
        return;
    FOR_EACH(unit, program->units)
        if (*unit == own->unit || !own->is_internal)
            rename_everywhere(*unit, own->name);
}

static void list_own_builtin(struct arena *arena, const char *name, string_list *own_builtins)
{
    PUSH(arena, *own_builtins, name);
    /* Clang would narrow a call of `floor` to one of the user's `floorf`. */
    struct prototype unused;
    if (ends_with(name, "f") && library_find_builtin(name, strlen(name) - 1, &unused))
        PUSH(arena, *own_builtins, arena_copy(arena, name, strlen(name) - 1));
}

void builtins_separate_on_host(struct program *program, string_list *own_builtins)
{
    for (struct name *name = program->names; name; name = name->hh.next) {
        bool is_own = false;
        bool clashes = false;
        FOR_EACH(each, name->functions) {
            struct function *function = *each;
            const bool is_users =
                !is_library_token(function->unit, function->name_last) && may_collide(function);
            const bool is_builtin =
                is_users && builtins_has(program, function->unit, function->name);
            if (is_builtin)
                program_group(program, name);
            if (is_builtin || (routine_of(function) && routine_of(function)->chosen))
                repeat_exception_specification(function);
            if (!is_users ||
                !(function->body || routine_is_forwarded(program, routine_of(function))))
                continue;
            is_own |= is_builtin;
            if ((is_builtin || function->block) && clashes_with_header(name, function)) {
                program_group(program, name);
                function->symbol->replaces_builtin = clashes = true;
            } else if (is_one_of(function->name, "sincos sincosf")) {
                hide_from_fusion(program, function);
            }
        }
        if (is_own)
            list_own_builtin(program->arena, name->functions.items[0]->name, own_builtins);
        for (size_t i = 0; clashes && i < program->units.count; i++)
            rename_in_unit(program, program->units.items[i], name);
    }
}
