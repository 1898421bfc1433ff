#include "directives/constants.h"

#include <errno.h>
#include <stdlib.h>
#include <uthash.h>

#include "directives/program.h"

enum { DEPTH_LIMIT = 256, LONGEST_TYPE = 8 };

struct constant {
    int64_t value; /* a type's size */
    bool is_type;
    UT_hash_handle hh;
};

struct evaluation {
    const struct constants *constants;
    struct parser *parser;
    unsigned depth;
    bool is_skipped; /* by &&, || or ?: */
};

/* Each constant is listed under this too. What `using` has brought in is found so, if it is the
 * latest of its name. */
#define ANY_SCOPE "*::"

static const char *current_scope(const struct constants *constants)
{
    return constants->scopes.count > 0 ? constants->scopes.items[constants->scopes.count - 1] : "";
}

static struct constant *find_in(const struct constants *constants, const char *scope,
                                const char *name)
{
    const char *path = arena_printf(constants->arena, "%s%s", scope, name);
    struct constant *found;
    HASH_FIND_STR(constants->table, path, found);
    return found;
}

static const struct constant *find(const struct constants *constants, const char *name)
{
    if (!constants)
        return NULL;
    const bool is_global = starts_with(name, "::");
    const struct constant *found = NULL;
    for (size_t i = is_global ? 0 : constants->scopes.count; !found && i > 0; i--)
        found = find_in(constants, constants->scopes.items[i - 1], name);
    if (!found)
        found = find_in(constants, "", name + (is_global ? strlen("::") : 0));
    return found ? found : find_in(constants, ANY_SCOPE, unqualified(name));
}

/* Moves past an arithmetic or pointer type, and returns its size, or 0. */
static int64_t read_type(const struct constants *constants, struct parser *parser)
{
    static const struct {
        const char *words;
        int64_t size;
    } types[] = {{"char bool _Bool", 1}, {"short", 2}, {"float", 4}, {"long double size_t *", 8}};
    int64_t size = 0;
    bool may_be_int = false;
    for (int words = 0; words < LONGEST_TYPE; words++) {
        for (; !size && parser_peek_is(parser, "::"); parser_next(parser))
            parser_next(parser);
        const struct constant *named =
            size || may_be_int ? NULL : find(constants, parser_current(parser));
        int64_t own = named && named->is_type ? named->value : 0;
        for (size_t i = 0; i < COUNT_OF(types); i++)
            own = token_in(&parser->token, types[i].words) ? types[i].size : own;
        may_be_int |= token_in(&parser->token, "int signed unsigned auto");
        if (!own && !token_in(&parser->token, "int signed unsigned auto void const static inline"))
            break;
        size = own ? own : size;
        parser_next(parser);
    }
    return size ? size : may_be_int ? 4 : 0;
}

static int64_t read_number(struct parser *parser)
{
    const char *digits = string_replace(parser->arena, parser_current(parser), "'", "");
    const bool is_binary = starts_with_any(digits, STRINGS("0b", "0B"));
    char *suffix;
    errno = 0;
    const int64_t value = strtoll(digits + (is_binary ? 2 : 0), &suffix, is_binary ? 2 : 0);
    if (errno || suffix[strspn(suffix, "uUlL")])
        parser_fail(parser, "'%s' is not an integer that fits 63 bits", digits);
    parser_next(parser);
    return value;
}

static int64_t read_name(const struct constants *constants, struct parser *parser)
{
    if (parser->token.kind != TOKEN_NAME && !token_is(&parser->token, "::"))
        parser_fail_expecting(parser, "an integer constant expression");
    const char *name = parser_function_name(parser);
    const struct constant *named = find(constants, name);
    if (!named || named->is_type)
        parser_fail(parser,
                    "'%s' is not a macro, an enumerator or an integer constant at file scope; a "
                    "variant is chosen when the source is compiled",
                    name);
    return named ? named->value : 0;
}

static int64_t read_size(const struct constants *constants, struct parser *parser)
{
    parser_expect(parser, "(");
    const int64_t size = read_type(constants, parser);
    if (!size || !parser_accept(parser, ")"))
        parser_fail(parser, "'sizeof' in a directive takes an arithmetic or pointer type");
    return size;
}

static int64_t read_conditional(struct evaluation evaluation);

static int64_t read_operand(struct evaluation evaluation)
{
    struct parser *parser = evaluation.parser;
    if (++evaluation.depth > DEPTH_LIMIT) {
        parser_fail(parser, "an expression may nest %d deep at most", DEPTH_LIMIT);
        return 0;
    }
    if (parser->token.kind == TOKEN_NUMBER)
        return read_number(parser);
    if (parser_accept(parser, "true"))
        return 1;
    if (parser_accept(parser, "false"))
        return 0;
    if (parser_accept(parser, "sizeof"))
        return read_size(evaluation.constants, parser);
    if (parser_accept(parser, "!"))
        return !read_operand(evaluation);
    if (parser_accept(parser, "~"))
        return ~read_operand(evaluation);
    if (parser_accept(parser, "+"))
        return read_operand(evaluation);
    if (parser_accept(parser, "-"))
        return (int64_t) - (uint64_t)read_operand(evaluation);
    if (!parser_accept(parser, "("))
        return read_name(evaluation.constants, parser);
    const int64_t value = read_conditional(evaluation);
    parser_expect(parser, ")");
    return value;
}

static int64_t apply(struct evaluation evaluation, const char *sign, int64_t a, int64_t b)
{
    const bool divides = is_one_of(sign, "/ %");
    if ((divides && (b == 0 || (b == -1 && a == INT64_MIN))) ||
        (is_one_of(sign, "<< >>") && (uint64_t)b >= 64)) {
        if (!evaluation.is_skipped)
            parser_fail(evaluation.parser, "the result of this '%s' is not defined", sign);
        return 0;
    }
    switch (sign[0]) {
    case '*':
        return (int64_t)((uint64_t)a * (uint64_t)b);
    case '/':
        return b ? a / b : 0;
    case '%':
        return b ? a % b : 0;
    case '+':
        return (int64_t)((uint64_t)a + (uint64_t)b);
    case '-':
        return (int64_t)((uint64_t)a - (uint64_t)b);
    case '<':
        return sign[1] == '<' ? (int64_t)((uint64_t)a << (b & 63)) : sign[1] ? a <= b : a < b;
    case '>':
        return sign[1] == '>' ? a >> (b & 63) : sign[1] ? a >= b : a > b;
    case '=':
        return a == b;
    case '!':
        return a != b;
    case '&':
        return sign[1] ? a && b : a & b;
    case '|':
        return sign[1] ? a || b : a | b;
    default:
        return a ^ b;
    }
}

static int64_t read_binary(struct evaluation evaluation, size_t level)
{
    static const char *const levels[] = {"||",    "&&",        "|",     "^",   "&",
                                         "== !=", "< > <= >=", "<< >>", "+ -", "* / %"};
    if (level == COUNT_OF(levels))
        return read_operand(evaluation);
    struct parser *parser = evaluation.parser;
    int64_t value = read_binary(evaluation, level + 1);
    for (;;) {
        /* The lexer gives these as two tokens. */
        const bool is_split = starts_with_any(parser->token.start, STRINGS("||", ">>"));
        const size_t length = is_split ? 2 : parser->token.length;
        if (length == 0 || !word_in(levels[level], parser->token.start, length))
            return value;
        const char *sign = arena_copy(parser->arena, parser->token.start, length);
        for (int i = 0; i <= is_split; i++)
            parser_next(parser);
        struct evaluation right = evaluation;
        right.is_skipped |= equals(sign, value ? "||" : "&&");
        value = apply(evaluation, sign, value, read_binary(right, level + 1));
    }
}

static int64_t read_conditional(struct evaluation evaluation)
{
    const int64_t test = read_binary(evaluation, 0);
    if (!parser_accept(evaluation.parser, "?"))
        return test;
    const bool was_skipped = evaluation.is_skipped;
    evaluation.depth++;
    evaluation.is_skipped = was_skipped || !test;
    const int64_t if_true = read_conditional(evaluation);
    parser_expect(evaluation.parser, ":");
    evaluation.is_skipped = was_skipped || test;
    const int64_t if_false = read_conditional(evaluation);
    return test ? if_true : if_false;
}

int64_t constants_evaluate(const struct constants *constants, struct parser *parser)
{
    return read_conditional((struct evaluation){constants, parser, 0, false});
}

static void define_in(struct constants *constants, const char *scope, const char *name,
                      int64_t value, bool is_type)
{
    struct constant *constant = find_in(constants, scope, name);
    if (!constant) {
        const char *path = arena_printf(constants->arena, "%s%s", scope, name);
        constant = ARENA_NEW(constants->arena, struct constant, 1);
        HASH_ADD_KEYPTR(hh, constants->table, path, strlen(path), constant);
    }
    constant->value = value;
    constant->is_type = is_type;
}

static void define(struct constants *constants, const struct token *token, int64_t value,
                   bool is_type)
{
    const char *name = token_text(constants->arena, token);
    define_in(constants, current_scope(constants), name, value, is_type);
    define_in(constants, ANY_SCOPE, name, value, is_type);
}

static void enter_scope(struct constants *constants, const char *name)
{
    const char *path =
        arena_printf(constants->arena, "%s%s%s", current_scope(constants), name, *name ? "::" : "");
    PUSH(constants->arena, constants->scopes, path);
}

/* `a = 1, b, c = 5`, as far as it can be evaluated. */
static void note_values(struct constants *constants, struct parser *parser, bool are_enumerators)
{
    uint64_t value = 0;
    do {
        const struct token name = parser->token;
        parser_next(parser);
        const bool has_equals = parser_accept(parser, "=");
        const bool has_braces = parser_accept(parser, "{");
        if (has_equals || has_braces)
            value = (uint64_t)constants_evaluate(constants, parser);
        else if (!are_enumerators)
            return;
        if (has_braces)
            parser_expect(parser, "}");
        if (name.kind != TOKEN_NAME || !token_in(&parser->token, ", ; }"))
            return;
        define(constants, &name, (int64_t)value++, false);
    } while (parser_accept(parser, ","));
}

static void note_enumeration(struct constants *constants, struct parser *parser)
{
    const bool is_scoped = parser_accept(parser, "class struct");
    const struct token name = parser->token;
    if (name.kind == TOKEN_NAME)
        parser_next(parser);
    const int64_t size = parser_accept(parser, ":") ? read_type(constants, parser) : 4;
    for (int words = 0; words < LONGEST_TYPE && !token_in(&parser->token, "{ ; ( ="); words++)
        parser_next(parser);
    if (!parser_accept(parser, "{"))
        return;
    if (name.kind == TOKEN_NAME)
        define(constants, &name, size, true);
    enter_scope(constants, is_scoped ? token_text(constants->arena, &name) : "");
    note_values(constants, parser, true);
    constants->scopes.count--;
}

static void note_alias(struct constants *constants, struct parser *parser)
{
    struct token name = parser->token;
    const bool has_name_first = parser_peek_is(parser, "=");
    for (int i = 0; i < 2 && has_name_first; i++)
        parser_next(parser);
    const int64_t size = read_type(constants, parser);
    if (!has_name_first) {
        name = parser->token;
        parser_next(parser);
    }
    if (size && name.kind == TOKEN_NAME && token_is(&parser->token, ";"))
        define(constants, &name, size, true);
}

static void follow_brackets(struct constants *constants, const struct token *token)
{
    if (token_is(token, "{") && constants->next_scope && constants->scopes.count < DEPTH_LIMIT)
        enter_scope(constants, constants->next_scope);
    else if (token_in(token, "( {"))
        constants->depth++;
    else if (token_in(token, ") }") && constants->depth > 0)
        constants->depth--;
    else if (token_is(token, "}") && constants->scopes.count > 0)
        constants->scopes.count--;
    if (token_in(token, "{ ; ("))
        constants->next_scope = NULL;
}

void constants_note(struct constants *constants, const struct token *token,
                    const struct lexer *lexer)
{
    follow_brackets(constants, token);
    if (constants->depth > 0 || (token->kind != TOKEN_STRING &&
                                 !token_in(token, "namespace enum const constexpr typedef using")))
        return;
    struct parser parser = {.arena = constants->arena, .lexer = *lexer};
    parser_next(&parser);
    if (token_is(token, "namespace")) {
        constants->next_scope = parser_function_name(&parser);
    } else if (token->kind == TOKEN_STRING) {
        constants->next_scope = token_is(&parser.token, "{") ? "" : NULL;
    } else if (token_is(token, "enum")) {
        note_enumeration(constants, &parser);
    } else if (token_in(token, "const constexpr")) {
        read_type(constants, &parser);
        note_values(constants, &parser, false);
    } else {
        note_alias(constants, &parser);
    }
}

void constants_release(struct constants *constants)
{
    HASH_CLEAR(hh, constants->table);
}
