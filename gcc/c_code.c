#include "gcc/c_code.h"

#include "directives/declarator.h"
#include "directives/signature.h"

static bool is_named(const struct unit *unit, const struct parameter *parameter)
{
    return parameter->name_place < parameter->type_end && unit_is_name(unit, parameter->name_place);
}

static const char *parameter_name(const struct unit *unit, const parameter_list *all,
                                  const struct parameter *parameter)
{
    return is_named(unit, parameter)
               ? unit_join(unit, parameter->name_place, parameter->name_place)
               : arena_printf(unit->arena, "__accd_unnamed%td", parameter - all->items);
}

static void write_parameters(const struct function *function, struct text *out)
{
    const struct unit *unit = function->unit;
    const parameter_list parameters = signature_list_parameters(function);
    text_puts(out, parameters.count > 0 ? "(" : "(void");
    FOR_EACH(parameter, parameters) {
        text_puts(out, parameter > parameters.items ? ", " : "");
        for (token_index at = parameter->first; at <= parameter->type_end; at++) {
            if (at == parameter->name_place && !is_named(unit, parameter))
                text_printf(out, " %s", parameter_name(unit, &parameters, parameter));
            if (at < parameter->type_end)
                unit_copy_token(unit, at, out);
        }
    }
    text_puts(out, ")");
}

/* The declaration of `name` with the function's type, and a name for every parameter. */
static const char *head_for(const struct function *function, const char *name)
{
    const struct unit *unit = function->unit;
    struct text out = {.arena = unit->arena};
    for (token_index at = function->first; at <= function->head_last; at++) {
        const bool is_left_out =
            at < function->name_first
                ? unit_in(unit, at, SPECIFIER_WORDS) || unit_token(unit, at)->kind == TOKEN_STRING
                : unit_is_cxx_word(unit, at, "noexcept throw");
        if (unit_skip_attribute(unit, at) > at) {
            at = unit_skip_attribute(unit, at) - 1;
        } else if (at == function->name_first) {
            text_printf(&out, " %s", name);
            at = function->name_last;
        } else if (at == function->parameters) {
            write_parameters(function, &out);
            at = unit_skip(unit, at) - 1;
        } else if (!is_left_out) {
            text_puts(&out, unit_is_name(unit, at) ? " " : "");
            unit_copy_token(unit, at, &out);
        } else if (at > function->name_first && unit_is(unit, at + 1, "(")) {
            at = unit_skip(unit, at + 1) - 1;
        }
    }
    return out.data;
}

static const char *arguments_for(const struct function *function)
{
    const struct unit *unit = function->unit;
    const parameter_list parameters = signature_list_parameters(function);
    string_list arguments = {0};
    FOR_EACH(parameter, parameters) {
        const char *name = parameter_name(unit, &parameters, parameter);
        PUSH(unit->arena, arguments,
             unit->is_c
                 ? name
                 : arena_printf(unit->arena, "static_cast<decltype(%s) &&>(%s)", name, name));
    }
    return string_join(unit->arena, &arguments, ", ");
}

/* In C++, the cast picks the overload and rejects a mismatch. */
static const char *address_of(const struct function *function, const char *anchor)
{
    struct arena *arena = function->unit->arena;
    return function->unit->is_c ? function->name
                                : arena_printf(arena, "static_cast<decltype(&%s)>(&::%s%s)", anchor,
                                               function->scope->full_path, function->name);
}

/* The expression to measure for a value of this type, or NULL. A pointer may lead to an incomplete
 * class. */
static const char *measured(struct arena *arena, const Offload__Routine *routine, const char *type,
                            const char *value)
{
    if (!ends_with(type, "*") && !ends_with(type, "&") && !strstr(type, "(*") &&
        !strstr(type, "(&"))
        return equals(type, "void") ? NULL : value;
    for (size_t i = 0; i < routine->n_layouts; i++) {
        const char *name = routine->layouts[i]->name;
        if (starts_with(type, name) &&
            is_one_of(string_replace(
                          arena, string_replace(arena, type + strlen(name), " const", ""), " ", ""),
                      "* &"))
            return ends_with(type, "*") ? arena_printf(arena, "*%s", value) : value;
    }
    return NULL;
}

static void write_sizes(struct function *function, const Offload__Routine *routine,
                        const char *anchor)
{
    struct unit *unit = function->unit;
    const string_list types = signature_split(unit->arena, routine->signature);
    const parameter_list parameters = signature_list_parameters(function);
    for (size_t i = 0; i <= parameters.count && types.count == parameters.count + 1; i++) {
        const char *value =
            i > 0 ? parameter_name(unit, &parameters, &parameters.items[i - 1])
                  : arena_printf(unit->arena, "%s(%s)", anchor, arguments_for(function));
        if ((value = measured(unit->arena, routine, types.items[i], value)))
            text_printf(&unit->epilogue,
                        "__asm__ volatile(\"// accd %s value %zu %%c0 %%c1\" :: \"n\"(sizeof(%s)), "
                        "\"n\"(__alignof__(__typeof__(%s)))); ",
                        routine->anchor, i, value, value);
    }
}

void c_code_add_anchor(struct function *function, const Offload__Routine *routine,
                       const anchored_targets *targets)
{
    struct unit *unit = function->unit;
    struct arena *arena = unit->arena;
    struct text *out = &unit->epilogue;
    const char *marker = rewriting_line_marker(arena, record_place(routine), true);
    /* The compiler's messages name it. */
    const char *anchor =
        arena_printf(arena, "%s_binds_%s", routine->anchor,
                     starts_with(function->name, "operator") ? "operator" : function->name);
    const char *head = head_for(function, anchor);
    if (out->length == 0)
        text_printf(out, "%s#pragma acc routine seq\n%svoid " RECORD_LINK_GUARD "(void);", marker,
                    unit->is_c ? "" : "extern \"C\" ");
    text_printf(
        out,
        "%s%s\n#pragma acc routine seq nohost%sstatic%s; __attribute__((used, noipa)) static%s { ",
        marker, function->scope->opening, marker, head, head);
    text_printf(out, "__asm__ volatile(\"// accd %s routine %%0\" :: \"X\"(%s)); ", routine->anchor,
                address_of(function, anchor));
    FOR_EACH(target, *targets) {
        if (unit->is_c)
            text_printf(out,
                        "_Static_assert(__builtin_types_compatible_p(__typeof__(%s), "
                        "__typeof__(%s)), \"the signatures of %s and %s differ\"); ",
                        function->name, target->function->name, function->name,
                        target->function->name);
        text_printf(out, "__asm__ volatile(\"// accd %s target %zu %%0\" :: \"X\"(%s)); ",
                    routine->anchor, target->choice, address_of(target->function, anchor));
    }
    write_sizes(function, routine, anchor);
    text_puts(out, RECORD_LINK_GUARD "(); __builtin_trap(); } ");
    if (*routine->absent_host_symbol)
        text_printf(
            out, "static void *const %s __asm__(\"%s\") __attribute__((used)) = (void *)%s;",
            routine->absent_host_symbol, routine->absent_host_symbol, address_of(function, anchor));
    text_printf(out, "%s\n", function->scope->closing);
}

void c_code_shield(const struct function *definition)
{
    struct unit *unit = definition->unit;
    FOR_EACH(each, definition->symbol->declarations) {
        for (token_index at = (*each)->first; at <= (*each)->head_last; at++) {
            if (at == (*each)->parameters)
                at = unit_skip(unit, at) - 1;
            else if (unit_in(unit, at, "always_inline __always_inline__"))
                unit_respell(unit, at, " ");
            else if (unit_is_cxx_word(unit, at, "constexpr"))
                unit_respell(
                    unit, at,
                    unit_has(unit, (*each)->first, (*each)->name_first, "inline") ? " " : "inline");
        }
    }
    token_index at = definition->first;
    while (unit_in(unit, at, "__extension__ extern") ||
           unit_token(unit, at)->kind == TOKEN_STRING || unit_is(unit, at, "["))
        at = unit_skip(unit, at);
    unit_surround(unit, at, "__attribute__((noipa)) ", "");
}

/* What steers the code that is made of the body. */
static const char *code_attributes(const struct function *function)
{
    const struct unit *unit = function->unit;
    struct text kept = {.arena = unit->arena};
    for (token_index at = function->first; at < function->name_first; at++) {
        const token_index last = unit_skip_attribute(unit, at) - 1;
        if (unit_is_name(unit, at) &&
            unit_has(unit, at, last, "optimize __optimize__ target __target__"))
            text_printf(&kept, "%s ", unit_join(unit, at, last));
    }
    return text_string(&kept);
}

bool c_code_can_hide_body(const struct function *definition)
{
    const struct unit *unit = definition->unit;
    FOR_EACH(line, unit->lines)
        if (line->enclosing == definition && line->token.kind == TOKEN_PRAGMA &&
            starts_with(token_pragma_text(unit->arena, &line->token), "acc"))
            return false;
    FOR_EACH(keyword, unit->friends)
        if (*keyword < definition->first)
            for (token_index at = *keyword; at < unit->end && !unit_in(unit, at, "; {"); at++)
                if (unit_is(unit, at, definition->name) ||
                    (unit_is(unit, at, "operator") && starts_with(definition->name, "operator")))
                    return false;
    return unit_is(unit, definition->body, "{");
}

/* The routine calls the body's function under a symbol that GCC takes for another file's. */
void c_code_hide_body(struct function *definition, const Offload__Routine *routine)
{
    struct unit *unit = definition->unit;
    struct arena *arena = unit->arena;
    const struct place place = unit_token(unit, definition->body)->place;
    const char *symbol =
        arena_printf(arena, "accd_host%s", routine->anchor + strlen(RECORD_ANCHOR));
    const char *name =
        arena_printf(arena, "%s_%s", symbol,
                     starts_with(definition->name, "operator") ? "operator" : definition->name);
    const char *head = head_for(definition, name);
    struct text code = {.arena = arena};
    struct text closing = {.arena = arena};
    text_printf(&unit->prologue, "void %s_unseen(void) __asm__(\"%s\");", symbol, symbol);
    text_printf(&code, "%s{%s = (__typeof__(__accd_body))%s_unseen; return __accd_body(%s); } ",
                rewriting_line_marker(arena, place, true), head_for(definition, "(*__accd_body)"),
                symbol, arguments_for(definition));
    for (token_index at = definition->name_first;
         at < definition->name_last && definition->is_qualified; at++) {
        if (unit_is_name(unit, at) && unit_is(unit, at + 1, "::")) {
            text_printf(&code, "namespace %s { ", unit_join(unit, at, at));
            text_puts(&closing, " }");
        }
    }
    const char *attributes = code_attributes(definition);
    text_printf(&code, "%sstatic%s __asm__(\"%s\"); __attribute__((used)) %sstatic%s%s", attributes,
                head, symbol, attributes, head, rewriting_line_marker(arena, place, false));
    const parameter_list parameters = signature_list_parameters(definition);
    FOR_EACH(parameter, parameters)
        if (!is_named(unit, parameter))
            unit_surround(unit, parameter->name_place,
                          arena_printf(arena, " %s ", parameter_name(unit, &parameters, parameter)),
                          "");
    for (token_index at = definition->body; at < definition->last; at++)
        if (unit_in(unit, at, "__func__ __FUNCTION__ __PRETTY_FUNCTION__"))
            unit_respell(unit, at, string_literal(arena, definition->name));
    unit_surround(unit, definition->body, code.data, "");
    unit_surround(unit, definition->last, "", text_string(&closing));
}

void c_code_add_directive(const struct function *first_declaration)
{
    struct unit *unit = first_declaration->unit;
    const char *marker = rewriting_line_marker(
        unit->arena, unit_token(unit, first_declaration->first)->place, false);
    if (!unit->tokens.items[first_declaration->first].spelling)
        unit_surround(unit, first_declaration->first,
                      arena_printf(unit->arena, "\n#pragma acc routine seq%s", marker), "");
}

/* GCC takes the source's name from the first line, and its folder from a second that ends in "//".
 */
const char *c_code_write(struct unit *unit)
{
    const char *prologue = text_string(&unit->prologue);
    unit->prologue = (struct text){.arena = unit->arena};
    const char *text = unit_write(unit);
    const int first = (int)strcspn(text, "\n");
    const char *second_end = strchrnul(text + first + 1, '\n');
    const char *rest = starts_with(second_end - strlen("//\""), "//\"") ? second_end : text + first;
    struct text out = {.arena = unit->arena};
    text_printf(&out, "%.*s%s%s\n%.*s", (int)(rest - text), text,
                rewriting_line_marker(unit->arena, (struct place){"<accd-cc>", 1}, true), prologue,
                first, text);
    text_puts(&out, rest);
    return out.data;
}
