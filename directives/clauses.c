#include "directives/clauses.h"

#include <stdlib.h>

#include "base/target.h"
#include "directives/lexer.h"

struct parser {
    struct arena *arena;
    struct lexer lexer;
    struct token token;
    const char *problem; /* the first; once set, the input seems to have ended */
};

static void next(struct parser *parser)
{
    if (!parser->problem)
        parser->token = lexer_next(&parser->lexer);
}

static void start(struct parser *parser, const char *text)
{
    parser->lexer = lexer_start(parser->arena, text, "");
    parser->lexer.at_line_start = false;
    next(parser);
}

PRINTF_LIKE(2) static void fail(struct parser *parser, const char *format, ...)
{
    struct text message = {.arena = parser->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    if (!parser->problem)
        parser->problem = message.data;
    parser->token = (struct token){.start = "", .kind = TOKEN_END};
}

static bool at_end(const struct parser *parser)
{
    return parser->token.kind == TOKEN_END;
}

static const char *current(struct parser *parser)
{
    return token_text(parser->arena, &parser->token);
}

static void fail_expecting(struct parser *parser, const char *what)
{
    if (at_end(parser))
        fail(parser, "expected %s at the end of the directive", what);
    else
        fail(parser, "expected %s before '%s'", what, current(parser));
}

static bool accept(struct parser *parser, const char *words)
{
    const bool found = token_in(&parser->token, words);
    if (found)
        next(parser);
    return found;
}

static void expect(struct parser *parser, const char *word)
{
    if (!accept(parser, word))
        fail_expecting(parser, arena_printf(parser->arena, "'%s'", word));
}

static void expect_end(struct parser *parser)
{
    if (!at_end(parser))
        fail(parser, "unexpected '%s'", current(parser));
}

static const char *parse_function_name(struct parser *parser)
{
    struct text name = {.arena = parser->arena};
    for (bool is_qualified = accept(parser, "::"); name.length == 0 || is_qualified;
         is_qualified = accept(parser, "::")) {
        if (parser->token.kind != TOKEN_NAME) {
            fail_expecting(parser, "the name of a function");
            break;
        }
        text_printf(&name, "%s%s", is_qualified ? "::" : "", current(parser));
        next(parser);
    }
    return text_string(&name);
}

static struct bind parse_target(struct parser *parser)
{
    if (parser->token.kind != TOKEN_STRING)
        return (struct bind){parse_function_name(parser), false};
    struct text symbol = {.arena = parser->arena};
    for (; parser->token.kind == TOKEN_STRING; next(parser))
        text_puts(&symbol, string_replace(parser->arena, current(parser), "\"", ""));
    struct lexer lexer = lexer_start(parser->arena, symbol.data, "");
    const struct token word = lexer_next(&lexer);
    if (word.kind != TOKEN_NAME || word.length != symbol.length)
        fail(parser, "\"%s\" is not a symbol; a qualified C++ name goes without quotes",
             symbol.data);
    return (struct bind){symbol.data, true};
}

static void parse_device_types(struct parser *parser, string_list *types)
{
    if (accept(parser, "*")) {
        PUSH(parser->arena, *types, "*");
        return;
    }
    do {
        const char *type = string_normalize(parser->arena, current(parser));
        struct target architecture;
        if (parser->token.kind != TOKEN_NAME)
            fail_expecting(parser, "a device type");
        else if (!equals(type, "default") && !vendor_parse(parser->arena, type) &&
                 !target_parse(parser->arena, type, &architecture))
            fail(parser,
                 "unknown device type '%s'; use nvidia, radeon, host, '*' or an architecture such "
                 "as sm_90 or gfx90a",
                 current(parser));
        PUSH(parser->arena, *types, type);
        next(parser);
    } while (accept(parser, ","));
}

static enum level parse_gang_dimension(struct parser *parser)
{
    if (!accept(parser, "("))
        return LEVEL_GANG;
    if (!accept(parser, "dim"))
        fail(parser, "the only argument of 'gang' on a routine is 'dim:'");
    expect(parser, ":");
    unsigned parentheses = 1;
    while (accept(parser, "("))
        parentheses++;
    char *suffix;
    const long dimension = strtol(current(parser), &suffix, 0);
    if (dimension < 1 || dimension > 3 || suffix[strspn(suffix, "uUlL")]) {
        fail(parser, "the dimension of 'gang' must be 1, 2 or 3");
        return LEVEL_GANG;
    }
    next(parser);
    for (; parentheses > 0; parentheses--)
        expect(parser, ")");
    return (enum level)(LEVEL_GANG + dimension - 1);
}

static enum level level_of(const struct token *token)
{
    for (enum level level = LEVEL_SEQ; level <= LEVEL_GANG; level++)
        if (token_is(token, level_name(level)))
            return level;
    return LEVEL_NONE;
}

static void parse_level(struct parser *parser, struct clause_group *group)
{
    enum level level = level_of(&parser->token);
    next(parser);
    if (level == LEVEL_GANG)
        level = parse_gang_dimension(parser);
    else if (token_is(&parser->token, "("))
        fail(parser, "'%s' takes no argument on a routine", level_name(level));
    if (group->level)
        fail(parser, "'%s' follows '%s': a routine has exactly one of gang, worker, vector and seq",
             level_name(level), level_name(group->level));
    group->level = level;
}

static void parse_routine_clause(struct parser *parser, struct routine_directive *directive)
{
    struct clause_group *group = &directive->groups.items[directive->groups.count - 1];
    if (level_of(&parser->token)) {
        parse_level(parser, group);
    } else if (accept(parser, "bind")) {
        if (group->bind.name)
            fail(parser, "more than one 'bind' clause for the same devices");
        expect(parser, "(");
        group->bind = parse_target(parser);
        expect(parser, ")");
    } else if (accept(parser, "device_type dtype")) {
        struct clause_group added = {0};
        expect(parser, "(");
        parse_device_types(parser, &added.device_types);
        expect(parser, ")");
        PUSH(parser->arena, directive->groups, added);
    } else if (accept(parser, "nohost")) {
        if (directive->groups.count > 1)
            fail(parser, "'nohost' may not follow 'device_type'");
        directive->nohost = true;
    } else {
        fail(parser, "'%s' is not a clause of the routine directive", current(parser));
    }
}

static const char *finish_routine(struct parser *parser, const struct routine_directive *directive)
{
    FOR_EACH(group, directive->groups)
        FOR_EACH(type, group->device_types)
            if (group->bind.name && vendor_parse(parser->arena, *type) == VENDOR_HOST)
                fail(parser, "'bind' may not follow device_type(%s): the host ignores it", *type);
    return parser->problem;
}

const char *clauses_parse_routine(struct arena *arena, const char *text,
                                  struct routine_directive *ret)
{
    struct parser parser = {.arena = arena};
    start(&parser, text);
    *ret = (struct routine_directive){0};
    PUSH(arena, ret->groups, (struct clause_group){0});
    if (accept(&parser, "(")) {
        ret->name = parse_function_name(&parser);
        expect(&parser, ")");
    }
    while (!at_end(&parser)) {
        parse_routine_clause(&parser, ret);
        if (accept(&parser, ",") && at_end(&parser))
            fail_expecting(&parser, "a clause");
    }
    return finish_routine(&parser, ret);
}

const char *clauses_parse_binding(struct arena *arena, const char *routine, const char *target,
                                  const char *device_types, struct routine_directive *ret)
{
    struct parser parser = {.arena = arena};
    struct clause_group group = {0};
    *ret = (struct routine_directive){0};
    start(&parser, routine);
    ret->name = parse_function_name(&parser);
    expect_end(&parser);
    start(&parser, target);
    group.bind = parse_target(&parser);
    expect_end(&parser);
    start(&parser, device_types);
    if (!at_end(&parser)) {
        PUSH(arena, ret->groups, (struct clause_group){0});
        parse_device_types(&parser, &group.device_types);
        expect_end(&parser);
    }
    PUSH(arena, ret->groups, group);
    return finish_routine(&parser, ret);
}

const char *clauses_parse_loop(struct arena *arena, const char *text, enum level *ret)
{
    struct parser parser = {.arena = arena};
    start(&parser, text);
    *ret = LEVEL_NONE;
    while (!at_end(&parser)) {
        if (level_of(&parser.token) > *ret)
            *ret = level_of(&parser.token);
        if (token_is(&parser.token, "private"))
            fail(&parser, "'private' is not supported; declare the variable inside the loop");
        else if (!accept(&parser, "seq vector worker gang auto independent collapse tile reduction "
                                  "device_type dtype"))
            fail(&parser, "'%s' is not a clause of the loop directive", current(&parser));
        for (int depth = accept(&parser, "("); depth > 0; next(&parser)) {
            depth += token_is(&parser.token, "(") - token_is(&parser.token, ")");
            if (at_end(&parser)) {
                fail_expecting(&parser, "')'");
                break;
            }
        }
        accept(&parser, ",");
    }
    return parser.problem;
}

const char *level_name(enum level level)
{
    static const char *const names[] = {"",     "seq",         "vector",     "worker",
                                        "gang", "gang(dim:2)", "gang(dim:3)"};
    return names[level];
}

const char *bind_text(struct arena *arena, struct bind bind)
{
    return arena_printf(arena, bind.is_symbol ? "bind(\"%s\")" : "bind(%s)", bind.name);
}
