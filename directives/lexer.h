/* Tokens of preprocessed C and C++, each with its place in the user's files. */
#pragma once

#include "base/text.h"

struct place {
    const char *file;
    uint32_t line;
    bool is_in_system_header;
};

enum token_kind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_CHARACTER,
    TOKEN_PUNCTUATION, /* `>>` is two tokens, since it may close two templates */
    TOKEN_PRAGMA,      /* a #pragma line, or a whole _Pragma("...") */
    TOKEN_MACRO,       /* a #define or #undef line */
};

struct token {
    const char *start;
    uint32_t length;
    enum token_kind kind;
    struct place place;
};

struct lexer {
    struct arena *arena;
    const char *at;
    struct place place;
    bool at_line_start;
};

#define LEXER_NOT_TEXT "this is not text: it has NUL bytes (if it is UTF-16, save it as UTF-8)"

/* A source without what editors add: a byte order mark, and carriage returns. NULL if it is not
 * text. */
const char *lexer_even_out(struct arena *arena, const char *text, size_t size);
bool lexer_is_name_character(char c);
struct lexer lexer_start(struct arena *arena, const char *text, const char *file);
/* Follows line markers, and skips comments and all other preprocessor lines. */
struct token lexer_next(struct lexer *lexer);

bool token_is(const struct token *token, const char *text);
bool token_in(const struct token *token, const char *words);
char *token_text(struct arena *arena, const struct token *token);
/* What follows `#pragma`, or the contents of _Pragma's string. */
const char *token_pragma_text(struct arena *arena, const struct token *token);
/* Appends the line breaks inside a token, so that replacing it moves no later line. */
void token_add_line_breaks(struct text *text, const struct token *token);
