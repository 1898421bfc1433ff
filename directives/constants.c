#include "directives/constants.h"

#include <errno.h>
#include <stdlib.h>
#include <uthash.h>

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

static struct constant *find(const struct constants *constants, const struct token *name)
{
    struct constant *found = NULL;
    if (constants)
        HASH_FIND(hh, constants->table, name->start, name->length, found);
    return found;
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
        const struct constant *named = size || may_be_int ? NULL : find(constants, &parser->token);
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
    while (parser_accept(parser, "::") || parser_peek_is(parser, "::"))
        if (parser_peek_is(parser, "::"))
            parser_next(parser);
    const struct constant *named = find(constants, &parser->token);
    if (parser->token.kind != TOKEN_NAME)
        parser_fail_expecting(parser, "an integer constant expression");
    else if (!named || named->is_type)
        parser_fail(parser,
                    "'%s' is not a macro, an enumerator or an integer constant at file scope; a "
                    "variant is chosen when the source is compiled",
                    parser_current(parser));
    parser_next(parser);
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
        return sign[1] == '<' ? (int64_t)((uint64_t)a << b) : sign[1] ? a <= b : a < b;
    case '>':
        return sign[1] == '>' ? a >> b : sign[1] ? a >= b : a > b;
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

static void define(struct constants *constants, const struct token *name, int64_t value,
                   bool is_type)
{
    struct constant *constant = find(constants, name);
    if (!constant) {
        constant = ARENA_NEW(constants->arena, struct constant, 1);
        HASH_ADD_KEYPTR(hh, constants->table, name->start, name->length, constant);
    }
    constant->value = value;
    constant->is_type = is_type;
}

/* `a = 1, b, c = 5`, as far as it can be evaluated. */
static void note_values(struct constants *constants, struct parser *parser, bool are_enumerators)
{
    uint64_t value = 0;
    do {
        const struct token name = parser->token;
        parser_next(parser);
        if (parser_accept(parser, "="))
            value = (uint64_t)constants_evaluate(constants, parser);
        else if (!are_enumerators)
            return;
        if (name.kind != TOKEN_NAME || !token_in(&parser->token, ", ; }"))
            return;
        define(constants, &name, (int64_t)value++, false);
    } while (parser_accept(parser, ","));
}

static void note_declaration(struct constants *constants, const struct token *keyword,
                             struct parser *parser)
{
    struct token name = parser->token;
    if (token_is(keyword, "enum")) {
        for (int words = 0; words < LONGEST_TYPE && !token_in(&parser->token, "{ ; ( ="); words++)
            parser_next(parser);
        if (parser_accept(parser, "{"))
            note_values(constants, parser, true);
    } else if (token_in(keyword, "const constexpr")) {
        read_type(constants, parser);
        note_values(constants, parser, false);
    } else {
        const bool is_alias = parser_peek_is(parser, "=");
        for (int i = 0; i < 2 && is_alias; i++)
            parser_next(parser);
        const int64_t size = read_type(constants, parser);
        if (!is_alias) {
            name = parser->token;
            parser_next(parser);
        }
        if (size && name.kind == TOKEN_NAME && token_is(&parser->token, ";"))
            define(constants, &name, size, true);
    }
}

void constants_note(struct constants *constants, const struct token *token,
                    const struct lexer *lexer)
{
    if (token_in(token, "( {"))
        constants->depth += constants->depth > 0 || !constants->is_before_scope;
    else if (token_in(token, ") }"))
        constants->depth -= constants->depth > 0;
    if (constants->depth > 0)
        return;
    if (token_is(token, "namespace"))
        constants->is_before_scope = true;
    else if (token->kind == TOKEN_STRING)
        constants->is_before_scope = parser_peek_is(&(struct parser){.lexer = *lexer}, "{");
    else if (token_in(token, "{ ; ("))
        constants->is_before_scope = false;
    if (!token_in(token, "enum const constexpr typedef using"))
        return;
    struct parser parser = {.arena = constants->arena, .lexer = *lexer};
    parser_next(&parser);
    note_declaration(constants, token, &parser);
}

void constants_release(struct constants *constants)
{
    HASH_CLEAR(hh, constants->table);
}
