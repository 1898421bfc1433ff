#include "directives/signature.h"

#include "directives/declarator.h"
#include "directives/library.h"
#include "directives/program.h"
#include "directives/scan.h"

#define IGNORED_WORDS \
    SPECIFIER_WORDS " typedef register struct union enum restrict __restrict __restrict__"

/* Typedefs can refer to each other in a way that doubles the text at each step. */
enum { EXPANSION_LIMIT = 2000, DEPTH_LIMIT = 64 };

struct tally {
    unsigned expansions;
    bool has_doubt;            /* about what a name or an array bound stands for */
    uint64_t layouts;          /* of the classes that are passed by value */
    layout_list *every_layout; /* NULL unless it is wanted */
};

struct speller {
    const struct unit *unit;
    const struct scope *scope;
    bool with_layout;
    unsigned depth;
    struct tally *tally;
};

static void spell_type(struct speller speller, token_index at, token_index end, struct text *out);

/* The comma or closing parenthesis that ends the parameter, and where its default begins. */
static token_index parameter_end(const struct unit *unit, token_index at, token_index close,
                                 token_index *ret_type_end)
{
    *ret_type_end = 0;
    while (at < close && !unit_is(unit, at, ",")) {
        if (!*ret_type_end && unit_is(unit, at, "="))
            *ret_type_end = at;
        const token_index after = unit_is(unit, at, "<") ? unit_skip_angles(unit, at) : 0;
        at = after ? after : unit_skip(unit, at);
    }
    if (!*ret_type_end)
        *ret_type_end = at;
    return at;
}

static void drop_suffix(struct text *text, const char *suffix)
{
    if (ends_with(text_string(text), suffix))
        text->data[text->length -= strlen(suffix)] = '\0';
}

/* Applies the adjustments that make `const int n` an int and `float a[4]` a pointer. */
static const char *adjusted(struct text *type)
{
    const char *bound = strchr(text_string(type), '[');
    /* A stray character or string may have a bracket that nothing closes. */
    if (bound && strchr(bound, ']') && !strchr(type->data, '(') && !strchr(type->data, '<')) {
        const char *rest = strchr(bound, ']') + 1;
        /* The qualifier of an array's typedef belongs to its elements. */
        if (equals(rest, " const"))
            return arena_printf(type->arena, "%.*s const *", (int)(bound - type->data), type->data);
        return arena_printf(type->arena, *rest ? "%.*s (*)%s" : "%.*s *%s",
                            (int)(bound - type->data), type->data, rest);
    }
    drop_suffix(type, " volatile");
    drop_suffix(type, " const");
    const char *grouping = strchr(type->data, '(');
    if (grouping && !strchr("*&", grouping[1]) && !strchr(type->data, '<'))
        return arena_printf(type->arena, "%.*s (*)%s", (int)(grouping - type->data), type->data,
                            grouping);
    if (!grouping || !starts_with(grouping, "(* const)"))
        return type->data;
    return arena_printf(type->arena, "%.*s(*)%s", (int)(grouping - type->data), type->data,
                        grouping + strlen("(* const)"));
}

static void spell_parameters(struct speller speller, token_index open, struct text *out)
{
    const struct unit *unit = speller.unit;
    const token_index close = unit_skip(unit, open) - 1;
    text_puts(out, "(");
    for (token_index at = open + 1, type_end; at < close; at++) {
        struct text type = {.arena = unit->arena};
        const token_index first = at;
        at = parameter_end(unit, at, close, &type_end);
        spell_type(speller, first, type_end, &type);
        if (!equals(text_string(&type), "void"))
            text_printf(out, "%s%s", first > open + 1 ? ", " : "", adjusted(&type));
    }
    text_puts(out, ")");
}

/* `float x, y;` counts as `float x; float y;`. */
static uint64_t add_members(uint64_t hash, struct text *declaration)
{
    char *rest = string_replace(
        declaration->arena,
        string_replace(declaration->arena, text_string(declaration), "long long", "long"), " ", "");
    const size_t type_length = strcspn(rest, ",*[(:");
    const char *type = arena_copy(declaration->arena, rest, type_length);
    rest += type_length;
    for (const char *declarator; (declarator = strsep(&rest, ","));)
        hash = fnv_add_string(fnv_add_string(hash, type), declarator);
    return hash;
}

static uint64_t layout_hash(struct speller speller, token_index open)
{
    const struct unit *unit = speller.unit;
    const token_index close = unit_skip(unit, open) - 1;
    uint64_t hash = FNV_START + unit_has(unit, open - 2, open - 1, "union");
    for (token_index first = open + 1, at = first; at < close; at = unit_skip(unit, at)) {
        const bool is_function = unit_is(unit, at, "(") && !unit_is(unit, at + 1, "*") &&
                                 unit_skip_attribute(unit, at - 1) < at;
        while (is_function && at < close && !unit_in(unit, at, "; {"))
            at = unit_skip(unit, at);
        if (!is_function && unit_is(unit, at, ";")) {
            struct text member = {.arena = unit->arena};
            spell_type(speller, first, at, &member);
            hash = add_members(hash, &member);
        }
        if (is_function || unit_is(unit, at, ";") ||
            unit_in(unit, at - 1, "public private protected"))
            first = unit_skip(unit, at);
    }
    return hash;
}

static void list_layout(struct speller speller, const struct type_name *type)
{
    layout_list *layouts = speller.tally->every_layout;
    FOR_EACH(known, *layouts)
        if (equals(known->name, type->path))
            return;
    const size_t index = layouts->count;
    PUSH(speller.unit->arena, *layouts, (struct class_layout){type->path, 0});
    const uint64_t hash = layout_hash(speller, type->members);
    layouts->items[index].hash = hash;
}

static bool has_pack_pragma(const struct unit *unit)
{
    FOR_EACH(line, unit->lines)
        if (line->token.kind == TOKEN_PRAGMA &&
            memmem(line->token.start, line->token.length, "pack", 4))
            return true;
    return false;
}

static void spell_named_type(struct speller speller, const char *name, struct text *out)
{
    static const char *const vendor_types[][2] = {
        {"size_t std::size_t", "unsigned long"}, {"ptrdiff_t std::ptrdiff_t", "long"},
        {"int32_t std::int32_t", "int"},         {"uint uint32_t std::uint32_t", "unsigned"},
        {"int64_t std::int64_t", "long long"},   {"uint64_t std::uint64_t", "unsigned long long"},
    };
    const struct type_name *type = scan_find_type(speller.unit, speller.scope, name);
    /* The C library's types are in both namespaces. */
    if (!type && starts_with(name, "std::") && ends_with(name, "_t"))
        type = scan_find_type(speller.unit, speller.scope, name + strlen("std"));
    const bool may_expand = type && ++speller.tally->expansions < EXPANSION_LIMIT;
    if (may_expand)
        speller.scope = type->scope;
    /* `typedef struct s s` names itself. */
    const bool is_alias = may_expand && type->first && !type->members &&
                          !(unit_in(speller.unit, type->last - 2, "struct union enum") &&
                            equals(unit_join(speller.unit, type->last - 1, type->last - 1), name));
    if (is_alias && !unit_has(speller.unit, type->first, type->first + 1, "enum")) {
        speller.tally->has_doubt |=
            unit_has(speller.unit, type->first, type->last, "__attribute__");
        spell_type(speller, type->first, type->last + 1, out);
        return;
    }
    bool is_known =
        type ? may_expand && (type->members || type->first) : library_is_builtin_type(name);
    for (size_t i = 0; i < COUNT_OF(vendor_types) && !type; i++) {
        if (is_one_of(name, vendor_types[i][0])) {
            name = vendor_types[i][1];
            is_known = true;
        }
    }
    speller.tally->has_doubt |= !is_known;
    text_puts(out, type ? type->path : name);
    if (may_expand && type->members && speller.tally->every_layout) {
        list_layout(speller, type);
    } else if (may_expand && type->members && speller.with_layout) {
        /* Bases and attributes are not in the hash, but show in the size. */
        speller.tally->has_doubt |= !unit_in(speller.unit, type->members - 1, "struct union") &&
                                    !unit_in(speller.unit, type->members - 2, "struct union class");
        speller.tally->has_doubt |=
            has_pack_pragma(speller.unit) ||
            unit_has(speller.unit, type->members, unit_skip(speller.unit, type->members),
                     "__attribute__ alignas _Alignas virtual :");
        const uint64_t layout = layout_hash(speller, type->members);
        speller.tally->layouts = fnv_add(speller.tally->layouts, &layout, sizeof layout);
    }
}

static void spell_builtin_type(const struct unit *unit, const token_index *words, size_t count,
                               struct text *out)
{
    bool is_unsigned = false;
    bool is_signed = false;
    const char *size = "";
    const char *kind = "";
    for (size_t i = 0; i < count; i++) {
        if (unit_in(unit, words[i], "unsigned signed __signed__"))
            is_signed = !(is_unsigned = unit_is(unit, words[i], "unsigned"));
        else if (unit_in(unit, words[i], "short long"))
            size = *size ? " long long" : unit_is(unit, words[i], "long") ? " long" : " short";
        else if (unit_in(unit, words[i], "_Complex __complex__"))
            text_puts(out, "_Complex ");
        else if (!unit_is(unit, words[i], "int"))
            kind = unit_is(unit, words[i], "_Bool") ? "bool" : unit_join(unit, words[i], words[i]);
    }
    const char *sign = is_unsigned                         ? " unsigned"
                       : is_signed && equals(kind, "char") ? " signed"
                                                           : "";
    const char *all = arena_printf(unit->arena, "%s%s%s%s", sign, size, *kind ? " " : "", kind);
    text_puts(out, *all ? all + 1 : "int");
}

static token_index skip_ignored(const struct unit *unit, token_index at)
{
    for (token_index before = 0; at != before;) {
        before = at;
        at = unit_skip_attribute(unit, at);
        at += unit_in(unit, at, IGNORED_WORDS) || unit_token(unit, at)->kind == TOKEN_STRING ||
              (!unit->is_c && unit_in(unit, at, "class typename"));
    }
    return at;
}

static token_index skip_type_name(const struct unit *unit, token_index at, token_index end)
{
    at += unit_is(unit, at, "::");
    for (;; at++) {
        const token_index after = unit_is(unit, ++at, "<") ? unit_skip_angles(unit, at) : 0;
        if (unit_is(unit, at, "(") && unit_in(unit, at - 1, "decltype typeof __typeof__"))
            at = unit_skip(unit, at);
        at = after ? after : at;
        if (at >= end || !unit_is(unit, at, "::"))
            return at;
    }
}

static void spell_declarator(struct speller speller, token_index at, token_index end,
                             struct text *out)
{
    const struct unit *unit = speller.unit;
    while ((at = skip_ignored(unit, at)) < end) {
        for (token_index inside = at + 1;
             unit_is(unit, at, "[") && inside + 1 < unit_skip(unit, at); inside++)
            speller.tally->has_doubt |= unit_token(unit, inside)->kind != TOKEN_NUMBER ||
                                        *unit_token(unit, inside)->start == '0';
        speller.tally->has_doubt |= unit_is(unit, at, "::");
        const bool is_grouping = unit_is(unit, at, "(") && unit_in(unit, at + 1, "* & &&");
        if (unit_is(unit, at, "(") && !is_grouping)
            spell_parameters(speller, at, out);
        else if (unit_in(unit, at, "[ {"))
            text_puts(out, unit_join(unit, at, unit_skip(unit, at) - 1));
        else if (!unit_is_name(unit, at) || unit_in(unit, at, "const volatile"))
            text_printf(out, "%s%s",
                        unit_is(unit, at - 1, "(") || unit_is(unit, at, ")") ? "" : " ",
                        unit_join(unit, at, at));
        at = is_grouping ? at + 1 : unit_skip(unit, at);
    }
}

/* The part of a declaration before its declarator. */
struct specifiers {
    token_index builtin_words[4];
    size_t builtin_count;
    const char *name;
    bool is_const, is_volatile;
    token_index end;
};

static struct specifiers read_specifiers(const struct unit *unit, token_index at, token_index end)
{
    struct specifiers read = {0};
    while ((at = skip_ignored(unit, at)) < end) {
        if (unit_in(unit, at, QUALIFIER_WORDS)) {
            *(unit_in(unit, at++, "const __const") ? &read.is_const : &read.is_volatile) = true;
        } else if (unit_in(unit, at, BUILTIN_TYPE_WORDS) &&
                   read.builtin_count < COUNT_OF(read.builtin_words)) {
            read.builtin_words[read.builtin_count++] = at++;
        } else if (!read.name && !read.builtin_count &&
                   (unit_is_name(unit, at) || unit_is(unit, at, "::"))) {
            const token_index first = at;
            at = skip_type_name(unit, at, end);
            read.name = unit_join(unit, first, at - 1);
            if (at < end && unit_is(unit, at, "{"))
                at = unit_skip(unit, at);
        } else {
            break;
        }
    }
    read.end = at;
    return read;
}

/* Qualifiers follow what they qualify, so that a typedef can be replaced by its text. */
static void spell_type(struct speller speller, token_index at, token_index end, struct text *out)
{
    const struct unit *unit = speller.unit;
    if (++speller.depth > DEPTH_LIMIT) {
        text_puts(out, unit_join(unit, at, end - 1));
        speller.tally->has_doubt = true;
        return;
    }
    const struct specifiers base = read_specifiers(unit, at, end);
    struct text declarator = {.arena = unit->arena};
    spell_declarator(speller, base.end, end, &declarator);
    /* One side may know a class only by name, and then it can only be pointed to. */
    speller.with_layout &= !strpbrk(text_string(&declarator), "*&");
    if (base.name)
        spell_named_type(speller, base.name, out);
    else if (base.builtin_count)
        spell_builtin_type(unit, base.builtin_words, base.builtin_count, out);
    text_printf(out, "%s%s%s",
                base.is_const && !ends_with(text_string(out), " const") ? " const" : "",
                base.is_volatile ? " volatile" : "", declarator.data);
}

static token_index trailing_result(const struct function *function)
{
    token_index at = function->parameters;
    while (at <= function->head_last && !unit_is(function->unit, at, "->"))
        at = unit_skip(function->unit, at);
    return at <= function->head_last ? at + 1 : 0;
}

static const char *spell_function(const struct function *function, bool with_result,
                                  struct tally *tally)
{
    const struct unit *unit = function->unit;
    const struct speller speller = {unit, function->scope, with_result, 0, tally};
    struct text text = {.arena = unit->arena};
    const token_index trailing = trailing_result(function);
    if (with_result && trailing)
        spell_type(speller, trailing, function->head_last + 1, &text);
    else if (with_result)
        spell_type(speller, function->first,
                   function->name_first - unit_is(unit, function->name_first - 1, "("), &text);
    drop_suffix(&text, " const");
    spell_parameters(speller, function->parameters, &text);
    /* A result that is a pointer to a function or an array goes on after the parameters. */
    const token_index after = unit_skip(unit, function->parameters);
    if (with_result && unit_is(unit, after, ")"))
        spell_declarator(speller, after, function->head_last + 1, &text);
    return text.data;
}

const char *signature_parameters(struct function *function)
{
    if (!function->signature)
        function->signature = spell_function(function, false, &(struct tally){0});
    return function->signature;
}

const char *signature_text(struct function *function)
{
    return spell_function(function, true, &(struct tally){0});
}

bool signature_is_certain(const struct function *function)
{
    struct tally tally = {0};
    spell_function(function, true, &tally);
    return !tally.has_doubt;
}

bool signature_has_same_parameters(struct function *a, struct function *b)
{
    if (a->exact_parameters && b->exact_parameters)
        return equals(a->exact_parameters, b->exact_parameters);
    return equals(signature_parameters(a), signature_parameters(b));
}

layout_list signature_layouts(const struct function *function)
{
    layout_list layouts = {0};
    spell_function(function, true, &(struct tally){.every_layout = &layouts});
    return layouts;
}

bool signature_is_spelt_alike(struct arena *arena, const char *a, const char *b)
{
    /* long and long long are passed alike, and int64_t is one or the other. */
    return equals(string_replace(arena, a, "long long", "long"),
                  string_replace(arena, b, "long long", "long"));
}

bool signature_agrees_across_units(const struct function *a, const struct function *b)
{
    struct tally of_a = {0};
    struct tally of_b = {0};
    const bool is_spelt_alike = signature_is_spelt_alike(
        a->unit->arena, spell_function(a, true, &of_a), spell_function(b, true, &of_b));
    if (is_spelt_alike && of_a.layouts != of_b.layouts)
        return false;
    if (a->exact_shape && b->exact_shape && (of_a.has_doubt || of_b.has_doubt))
        return equals(a->exact_shape, b->exact_shape);
    return is_spelt_alike;
}

static token_index find_name_place(const struct unit *unit, token_index first, token_index end)
{
    token_index at = read_specifiers(unit, first, end).end;
    while ((at = skip_ignored(unit, at)) < end &&
           (unit_in(unit, at, "* & && :: " QUALIFIER_WORDS) || unit_is(unit, at + 1, "::") ||
            (unit_is(unit, at, "(") && unit_in(unit, at + 1, "* & &&"))))
        at++;
    return at < end ? at : end;
}

parameter_list signature_list_parameters(const struct function *function)
{
    const struct unit *unit = function->unit;
    parameter_list parameters = {0};
    if (equals(spell_function(function, false, &(struct tally){0}), "()"))
        return parameters;
    const token_index close = unit_skip(unit, function->parameters) - 1;
    for (token_index at = function->parameters; at < close;) {
        struct parameter parameter = {.first = at + 1};
        at = parameter.end = parameter_end(unit, parameter.first, close, &parameter.type_end);
        parameter.name_place = find_name_place(unit, parameter.first, parameter.type_end);
        PUSH(unit->arena, parameters, parameter);
    }
    return parameters;
}

static void add_written(const struct unit *unit, token_index at, token_index end,
                        token_index omitted, struct text *out)
{
    for (; at < end; at++) {
        if (unit_skip_attribute(unit, at) > at)
            at = unit_skip_attribute(unit, at) - 1;
        else if (!unit_in(unit, at, SPECIFIER_WORDS) && !(at == omitted && unit_is_name(unit, at)))
            text_printf(out, " %s ",
                        unit_is(unit, at, "typename") ? "class" : unit_join(unit, at, at));
    }
}

const char *signature_written_parameters(const struct function *function)
{
    struct text text = {.arena = function->unit->arena};
    const parameter_list parameters = signature_list_parameters(function);
    FOR_EACH(parameter, parameters) {
        add_written(function->unit, parameter->first, parameter->type_end, parameter->name_place,
                    &text);
        text_puts(&text, ",");
    }
    return text_string(&text);
}

const char *signature_of_template(const struct function *function)
{
    const struct unit *unit = function->unit;
    struct text head = {.arena = unit->arena};
    add_written(unit, function->first, function->parameters, 0, &head);
    text_puts(&head, signature_written_parameters(function));
    add_written(unit, unit_skip(unit, function->parameters), function->head_last + 1, 0, &head);
    const char *text = text_string(&head);
    const token_index end = unit_skip_angles(unit, function->first + 1);
    for (token_index at = function->first + 3, number = 0; at < end && number < DEPTH_LIMIT; at++) {
        const bool is_named = unit_is_name(unit, at) && unit_in(unit, at + 1, ", > =") &&
                              (unit_is_name(unit, at - 1) || unit_is(unit, at - 1, "..."));
        if (is_named && !unit_in(unit, at, BUILTIN_TYPE_WORDS))
            text = string_replace(unit->arena, text,
                                  arena_printf(unit->arena, " %s ", unit_join(unit, at, at)),
                                  arena_printf(unit->arena, " #%u ", number++));
    }
    return text;
}

string_list signature_split(struct arena *arena, const char *signature)
{
    string_list parts = {0};
    int depth = 0;
    const char *start = signature;
    for (const char *at = signature; *at; at++) {
        depth -= strchr(")>]", *at) != NULL;
        const bool ends_part = depth == 0 ? *at == '(' || *at == ')' : depth == 1 && *at == ',';
        if (ends_part && (at > start || parts.count == 0))
            PUSH(arena, parts, arena_copy(arena, start, (size_t)(at - start)));
        if (ends_part)
            start = at + 1 + (at[1] == ' ');
        depth += strchr("(<[", *at) != NULL;
    }
    return parts;
}

const char *signature_join(struct arena *arena, const string_list *types)
{
    const string_list parameters = {types->items + 1, types->count - 1};
    return arena_printf(arena, "%s(%s)", types->items[0], string_join(arena, &parameters, ", "));
}

bool signature_has_deduced_result(const struct function *function)
{
    const token_index trailing = trailing_result(function);
    return trailing ? unit_has(function->unit, trailing, function->head_last, "auto")
                    : unit_has(function->unit, function->first, function->name_first, "auto");
}

const char *signature_exception_specification(const struct function *function)
{
    const struct unit *unit = function->unit;
    for (size_t i = 0; function->symbol && i < function->symbol->declarations.count; i++) {
        const struct function *other = function->symbol->declarations.items[i];
        if (other->unit == unit && function_place(other).is_in_system_header)
            function = other;
    }
    for (token_index at = function->parameters; at <= function->head_last;
         at = unit_skip(unit, at)) {
        const token_index last = unit_is(unit, at + 1, "(") ? unit_skip(unit, at + 1) - 1 : at;
        if (unit_is_cxx_word(unit, at, "noexcept throw"))
            return arena_printf(unit->arena, " %s", unit_join(unit, at, last));
    }
    return "";
}
