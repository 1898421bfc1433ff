#include "directives/clauses.h"

#include <stdlib.h>

#include "base/target.h"
#include "directives/parser.h"

static struct bind parse_target(struct parser *parser)
{
    if (parser->token.kind != TOKEN_STRING)
        return (struct bind){parser_function_name(parser), false};
    struct text symbol = {.arena = parser->arena};
    for (; parser->token.kind == TOKEN_STRING; parser_next(parser))
        text_puts(&symbol, string_replace(parser->arena, parser_current(parser), "\"", ""));
    struct lexer lexer = lexer_start(parser->arena, symbol.data, "");
    const struct token word = lexer_next(&lexer);
    if (word.kind != TOKEN_NAME || word.length != symbol.length)
        parser_fail(parser, "\"%s\" is not a symbol; a qualified C++ name goes without quotes",
                    symbol.data);
    return (struct bind){symbol.data, true};
}

static void parse_device_types(struct parser *parser, string_list *types)
{
    if (parser_accept(parser, "*")) {
        PUSH(parser->arena, *types, "*");
        return;
    }
    do {
        const char *type = string_normalize(parser->arena, parser_current(parser));
        struct target architecture;
        if (parser->token.kind != TOKEN_NAME)
            parser_fail_expecting(parser, "a device type");
        else if (!equals(type, "default") && !vendor_parse(parser->arena, type) &&
                 !target_parse(parser->arena, type, &architecture))
            parser_fail(
                parser,
                "unknown device type '%s'; use nvidia, radeon, host, '*' or an architecture such "
                "as sm_90 or gfx90a",
                parser_current(parser));
        PUSH(parser->arena, *types, type);
        parser_next(parser);
    } while (parser_accept(parser, ","));
}

static enum level parse_gang_dimension(struct parser *parser)
{
    if (!parser_accept(parser, "("))
        return LEVEL_GANG;
    if (!parser_accept(parser, "dim"))
        parser_fail(parser, "the only argument of 'gang' on a routine is 'dim:'");
    parser_expect(parser, ":");
    unsigned parentheses = 1;
    while (parser_accept(parser, "("))
        parentheses++;
    char *suffix;
    const long dimension = strtol(parser_current(parser), &suffix, 0);
    if (dimension < 1 || dimension > 3 || suffix[strspn(suffix, "uUlL")]) {
        parser_fail(parser, "the dimension of 'gang' must be 1, 2 or 3");
        return LEVEL_GANG;
    }
    parser_next(parser);
    for (; parentheses > 0; parentheses--)
        parser_expect(parser, ")");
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
    parser_next(parser);
    if (level == LEVEL_GANG)
        level = parse_gang_dimension(parser);
    else if (token_is(&parser->token, "("))
        parser_fail(parser, "'%s' takes no argument on a routine", level_name(level));
    if (group->level)
        parser_fail(parser,
                    "'%s' follows '%s': a routine has exactly one of gang, worker, vector and seq",
                    level_name(level), level_name(group->level));
    group->level = level;
}

static void parse_routine_clause(struct parser *parser, struct routine_directive *directive)
{
    struct clause_group *group = &directive->groups.items[directive->groups.count - 1];
    if (level_of(&parser->token)) {
        parse_level(parser, group);
    } else if (parser_accept(parser, "bind")) {
        if (group->bind.name)
            parser_fail(parser, "more than one 'bind' clause for the same devices");
        parser_expect(parser, "(");
        group->bind = parse_target(parser);
        parser_expect(parser, ")");
    } else if (parser_accept(parser, "device_type dtype")) {
        struct clause_group added = {0};
        parser_expect(parser, "(");
        parse_device_types(parser, &added.device_types);
        parser_expect(parser, ")");
        PUSH(parser->arena, directive->groups, added);
    } else if (parser_accept(parser, "nohost")) {
        if (directive->groups.count > 1)
            parser_fail(parser, "'nohost' may not follow 'device_type'");
        directive->nohost = true;
    } else {
        parser_fail(parser, "'%s' is not a clause of the routine directive",
                    parser_current(parser));
    }
}

static const char *finish_routine(struct parser *parser, const struct routine_directive *directive)
{
    FOR_EACH(group, directive->groups)
        FOR_EACH(type, group->device_types)
            if (group->bind.name && vendor_parse(parser->arena, *type) == VENDOR_HOST)
                parser_fail(parser, "'bind' may not follow device_type(%s): the host ignores it",
                            *type);
    return parser->problem;
}

const char *clauses_parse_routine(struct arena *arena, const char *text,
                                  struct routine_directive *ret)
{
    struct parser parser = {.arena = arena};
    parser_start(&parser, text);
    *ret = (struct routine_directive){0};
    PUSH(arena, ret->groups, (struct clause_group){0});
    if (parser_accept(&parser, "(")) {
        ret->name = parser_function_name(&parser);
        parser_expect(&parser, ")");
    }
    while (!parser_at_end(&parser)) {
        parse_routine_clause(&parser, ret);
        if (parser_accept(&parser, ",") && parser_at_end(&parser))
            parser_fail_expecting(&parser, "a clause");
    }
    return finish_routine(&parser, ret);
}

const char *clauses_parse_binding(struct arena *arena, const char *routine, const char *target,
                                  const char *device_types, struct routine_directive *ret)
{
    struct parser parser = {.arena = arena};
    struct clause_group group = {0};
    *ret = (struct routine_directive){0};
    parser_start(&parser, routine);
    ret->name = parser_function_name(&parser);
    parser_expect_end(&parser);
    parser_start(&parser, target);
    group.bind = parse_target(&parser);
    parser_expect_end(&parser);
    parser_start(&parser, device_types);
    if (!parser_at_end(&parser)) {
        PUSH(arena, ret->groups, (struct clause_group){0});
        parse_device_types(&parser, &group.device_types);
        parser_expect_end(&parser);
    }
    PUSH(arena, ret->groups, group);
    return finish_routine(&parser, ret);
}

const char *clauses_parse_loop(struct arena *arena, const char *text, enum level *ret)
{
    struct parser parser = {.arena = arena};
    parser_start(&parser, text);
    *ret = LEVEL_NONE;
    while (!parser_at_end(&parser)) {
        if (level_of(&parser.token) > *ret)
            *ret = level_of(&parser.token);
        if (token_is(&parser.token, "private"))
            parser_fail(&parser,
                        "'private' is not supported; declare the variable inside the loop");
        else if (!parser_accept(&parser,
                                "seq vector worker gang auto independent collapse tile reduction "
                                "device_type dtype"))
            parser_fail(&parser, "'%s' is not a clause of the loop directive",
                        parser_current(&parser));
        for (int depth = parser_accept(&parser, "("); depth > 0; parser_next(&parser)) {
            depth += token_is(&parser.token, "(") - token_is(&parser.token, ")");
            if (parser_at_end(&parser)) {
                parser_fail_expecting(&parser, "')'");
                break;
            }
        }
        parser_accept(&parser, ",");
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
