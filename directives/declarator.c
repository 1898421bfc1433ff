#include "directives/declarator.h"

#define PARENTHESISED_WORDS "decltype typeof __typeof __typeof__ noexcept throw requires _Atomic"

struct cursor {
    struct unit *unit;
    token_index limit;
    token_index at;
    /* The specifiers so far, and the declarator being read. */
    struct function function;
    token_index name_first;
    token_index unqualified_name;
};

static void note_specifiers(struct cursor *cursor, token_index first, token_index last)
{
    const struct unit *unit = cursor->unit;
    struct function *function = &cursor->function;
    function->is_kernel |= unit_has(unit, first, last, "global __global__");
    function->is_marked_device |= unit_has(unit, first, last, "device __device__");
    function->is_marked_host |= unit_has(unit, first, last, "host __host__");
    if (first != last)
        return;
    function->is_internal |= unit_is(unit, first, "static");
    function->is_constexpr |= unit_is_cxx_word(cursor->unit, first, "constexpr consteval");
    function->is_inline |= function->is_constexpr ||
                           unit_in(unit, first, "inline __inline __inline__ __forceinline__");
}

static void skip_attribute(struct cursor *cursor)
{
    const token_index after = unit_skip_attribute(cursor->unit, cursor->at);
    note_specifiers(cursor, cursor->at, after - 1);
    cursor->at = after;
}

/* Moves past one token, group or list of template arguments. */
static void step(struct cursor *cursor)
{
    const struct unit *unit = cursor->unit;
    const bool may_open =
        !unit->is_c && unit_is(unit, cursor->at, "<") && unit_is_name(unit, cursor->at - 1);
    const token_index after = may_open ? unit_skip_angles(unit, cursor->at) : 0;
    cursor->at = after ? after : unit_skip(unit, cursor->at);
}

static bool is_at(const struct cursor *cursor, const char *words)
{
    return cursor->at < cursor->limit && unit_in(cursor->unit, cursor->at, words);
}

static void skip_to(struct cursor *cursor, const char *words)
{
    while (cursor->at < cursor->limit && !is_at(cursor, words))
        step(cursor);
}

static void read_name(struct cursor *cursor)
{
    const struct unit *unit = cursor->unit;
    if (!cursor->name_first || !unit_in(unit, cursor->at - 1, ":: ~"))
        cursor->name_first = cursor->at;
    cursor->unqualified_name = cursor->at;
    if (unit_is_cxx_word(cursor->unit, cursor->at++, "operator")) {
        cursor->at += is_at(cursor, "(") ? 2 : 0;
        while (cursor->at < cursor->limit && !is_at(cursor, "( ;"))
            cursor->at++;
    } else if (is_at(cursor, "<")) {
        step(cursor);
    }
}

/* At a `(` after a name: tells a list of parameters from `T (*p)(int)` and from `int n(3)`. */
static bool opens_parameters(const struct cursor *cursor)
{
    const struct unit *unit = cursor->unit;
    const token_index inside = cursor->at + 1;
    return (unit_is_name(unit, inside) || unit_in(unit, inside, ") :: ... [")) &&
           !unit_in(unit, unit_skip(unit, cursor->at), "(");
}

/* Reads up to a function's parameters and returns true, or to the end of a declarator that is not
 * a function's. */
static bool find_parameters(struct cursor *cursor)
{
    const struct unit *unit = cursor->unit;
    struct function *function = &cursor->function;
    cursor->name_first = 0;
    for (bool follows_name = false; cursor->at < cursor->limit && !is_at(cursor, "; , =");) {
        const token_index at = cursor->at;
        const bool followed_name = follows_name;
        follows_name = false;
        if (unit_skip_attribute(unit, at) > at) {
            skip_attribute(cursor);
            follows_name = followed_name;
        } else if (unit_is_cxx_word(cursor->unit, at, "template")) {
            function->is_template = true;
            cursor->at++;
            if (is_at(cursor, "<"))
                step(cursor);
        } else if (unit_token(unit, at)->kind == TOKEN_STRING) {
            function->has_c_linkage = unit_is(unit, cursor->at++, "\"C\"");
        } else if (is_at(cursor, PARENTHESISED_WORDS) && unit_is(unit, at + 1, "(")) {
            cursor->at = unit_skip(unit, at + 1);
        } else if (is_at(cursor,
                         SPECIFIER_WORDS " " BUILTIN_TYPE_WORDS " " QUALIFIER_WORDS " auto")) {
            note_specifiers(cursor, at, at);
            cursor->at++;
            cursor->name_first = 0;
        } else if (unit_is_name(unit, at)) {
            read_name(cursor);
            function->name_last = cursor->at - 1;
            follows_name = true;
        } else if (is_at(cursor, "(") && followed_name && opens_parameters(cursor)) {
            return true;
        } else if (is_at(cursor, "(") && !unit_is(unit, at - 1, ")")) {
            cursor->at++;
        } else {
            if (is_at(cursor, "::") && !followed_name)
                cursor->name_first = at;
            /* As in `float (f)(float)`. */
            follows_name = followed_name && is_at(cursor, ")") &&
                           unit->tokens.items[at].partner + 1 == cursor->name_first;
            cursor->at = unit_skip(unit, at);
        }
    }
    return false;
}

/* Moves from the parameters to the `{`, `;`, `,` or `=` that ends the function's head. */
static void skip_head(struct cursor *cursor)
{
    const struct unit *unit = cursor->unit;
    bool in_requires_expression = false;
    while (cursor->at < cursor->limit && !is_at(cursor, "; , = :") &&
           !unit_is_cxx_word(cursor->unit, cursor->at, "try")) {
        if (is_at(cursor, "{") && !in_requires_expression)
            return;
        if (is_at(cursor, "{ requires"))
            in_requires_expression =
                is_at(cursor, "requires") && unit_in(unit, cursor->at - 1, "requires && |");
        if (unit_skip_attribute(unit, cursor->at) > cursor->at)
            skip_attribute(cursor);
        else
            step(cursor);
    }
}

/* Moves past a constructor's initialisers, the body, and any handlers. */
static void skip_body(struct cursor *cursor)
{
    const struct unit *unit = cursor->unit;
    const bool has_initialisers = !is_at(cursor, "{");
    while (cursor->at < cursor->limit && !is_at(cursor, ";") &&
           !(is_at(cursor, "{") &&
             (!has_initialisers || unit_in(unit, cursor->at - 1, ") } ... try"))))
        step(cursor);
    cursor->at = unit_skip(unit, cursor->at);
    while (cursor->at < cursor->limit && unit_is_cxx_word(cursor->unit, cursor->at, "catch"))
        cursor->at = unit_skip(unit, unit_skip(unit, cursor->at + 1));
}

static struct declared_function read_function(struct cursor *cursor)
{
    struct unit *unit = cursor->unit;
    const token_index parameters = cursor->at;
    skip_head(cursor);
    struct function *function = ARENA_NEW(unit->arena, struct function, 1);
    *function = cursor->function;
    function->name_first = cursor->name_first;
    function->parameters = parameters;
    function->head_last = cursor->at - 1;
    const token_index name = cursor->unqualified_name;
    function->name = unit_join(
        unit, name, unit_is_cxx_word(cursor->unit, name, "operator") ? function->name_last : name);
    if (is_at(cursor, "{ : try")) {
        function->body = cursor->at;
        skip_body(cursor);
    }
    return (struct declared_function){function, unit_join(unit, cursor->name_first, name - 1)};
}

struct declaration declaration_parse(struct unit *unit, const struct scope *scope,
                                     token_index first, token_index limit)
{
    struct cursor cursor = {
        .unit = unit,
        .limit = limit,
        .at = first,
        .function = {unit, scope, .first = first, .has_c_linkage = scope->has_c_linkage}};
    struct declaration declaration = {0};
    unsigned declarators = 0;
    for (bool has_ended = false; !has_ended; declarators++) {
        if (find_parameters(&cursor)) {
            const struct declared_function found = read_function(&cursor);
            PUSH(unit->arena, declaration.functions, found);
            if (found.function->body)
                break;
        }
        skip_to(&cursor, "; ,");
        has_ended = !is_at(&cursor, ",");
        cursor.at++;
    }
    declaration.last = (cursor.at < limit ? cursor.at : limit) - 1;
    FOR_EACH(found, declaration.functions) {
        found->function->last = declaration.last;
        found->function->shares_declaration = declarators > 1;
    }
    return declaration;
}
