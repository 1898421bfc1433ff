/* Reads the tokens of one directive, and keeps the first thing that is wrong with them. */
#pragma once

#include "directives/lexer.h"

struct parser {
    struct arena *arena;
    struct lexer lexer;
    struct token token;
    const char *problem; /* the first; once set, the input seems to have ended */
};

/* The parser needs its arena. */
void parser_start(struct parser *parser, const char *text);
void parser_next(struct parser *parser);
bool parser_at_end(const struct parser *parser);
const char *parser_current(struct parser *parser);
/* Whether the token after the current one is this. */
bool parser_peek_is(const struct parser *parser, const char *word);
/* The tokens from `start` up to the current one, on one line and without comments. */
const char *parser_text_since(const struct parser *parser, const char *start);

PRINTF_LIKE(2) void parser_fail(struct parser *parser, const char *format, ...);
void parser_fail_expecting(struct parser *parser, const char *what);

/* Moves past the current token if it is one of the words. */
bool parser_accept(struct parser *parser, const char *words);
void parser_expect(struct parser *parser, const char *word);
void parser_expect_end(struct parser *parser);
/* A name, which may be qualified. */
const char *parser_function_name(struct parser *parser);
