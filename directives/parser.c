#include "directives/parser.h"

void parser_next(struct parser *parser)
{
    if (!parser->problem)
        parser->token = lexer_next(&parser->lexer);
}

void parser_start(struct parser *parser, const char *text)
{
    parser->lexer = lexer_start(parser->arena, text, "");
    parser->lexer.at_line_start = false;
    parser_next(parser);
}

void parser_fail(struct parser *parser, const char *format, ...)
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

bool parser_at_end(const struct parser *parser)
{
    return parser->token.kind == TOKEN_END;
}

const char *parser_current(struct parser *parser)
{
    return token_text(parser->arena, &parser->token);
}

void parser_fail_expecting(struct parser *parser, const char *what)
{
    if (parser_at_end(parser))
        parser_fail(parser, "expected %s at the end of the directive", what);
    else
        parser_fail(parser, "expected %s before '%s'", what, parser_current(parser));
}

bool parser_accept(struct parser *parser, const char *words)
{
    const bool found = token_in(&parser->token, words);
    if (found)
        parser_next(parser);
    return found;
}

void parser_expect(struct parser *parser, const char *word)
{
    if (!parser_accept(parser, word))
        parser_fail_expecting(parser, arena_printf(parser->arena, "'%s'", word));
}

void parser_expect_end(struct parser *parser)
{
    if (!parser_at_end(parser))
        parser_fail(parser, "unexpected '%s'", parser_current(parser));
}

const char *parser_function_name(struct parser *parser)
{
    struct text name = {.arena = parser->arena};
    for (bool is_qualified = parser_accept(parser, "::"); name.length == 0 || is_qualified;
         is_qualified = parser_accept(parser, "::")) {
        if (parser->token.kind != TOKEN_NAME) {
            parser_fail_expecting(parser, "the name of a function");
            break;
        }
        text_printf(&name, "%s%s", is_qualified ? "::" : "", parser_current(parser));
        parser_next(parser);
    }
    return text_string(&name);
}

bool parser_peek_is(const struct parser *parser, const char *word)
{
    struct lexer ahead = parser->lexer;
    const struct token token = lexer_next(&ahead);
    return !parser->problem && token_is(&token, word);
}

const char *parser_text_since(const struct parser *parser, const char *start)
{
    struct text text = {.arena = parser->arena};
    if (parser->problem)
        return "";
    struct lexer lexer = lexer_start(parser->arena, start, "");
    lexer.at_line_start = false;
    const char *previous_end = start;
    for (struct token token; (token = lexer_next(&lexer)).start < parser->token.start;
         previous_end = token.start + token.length)
        text_printf(&text, "%s%.*s", token.start == previous_end ? "" : " ", (int)token.length,
                    token.start);
    return text_string(&text);
}
