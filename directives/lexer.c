#include "directives/lexer.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_RAW_DELIMITER = 16 };

bool lexer_is_name_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static const char *skip_name(const char *at)
{
    /* GCC writes accented letters as \u escapes. */
    while (lexer_is_name_character(*at) || (at[0] == '\\' && (at[1] == 'u' || at[1] == 'U')))
        at++;
    return at;
}

/* These return `at` itself if there is nothing of the kind there. */
static const char *skip_splice(const char *at)
{
    if (*at != '\\')
        return at;
    const char *end = at + 1 + strspn(at + 1, " \t\r");
    return *end == '\n' ? end + 1 : at;
}

static const char *skip_comment(const char *at)
{
    if (starts_with(at, "/*")) {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : at + strlen(at);
    }
    if (starts_with(at, "//"))
        while (*at && *at != '\n')
            at = skip_splice(at) > at ? skip_splice(at) : at + 1;
    return at;
}

/* Skips white space and comments within one logical line. */
static const char *skip_blanks(const char *at)
{
    for (const char *before = NULL; at != before;) {
        before = at;
        while (*at != '\n' && isspace((unsigned char)*at))
            at++;
        if (*at == '/' || *at == '\\')
            at = skip_comment(skip_splice(at));
    }
    return at;
}

static const char *skip_quoted(const char *at)
{
    const char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

static const char *skip_raw_string(const char *quote)
{
    char closing[LONGEST_RAW_DELIMITER + 2] = ")";
    size_t length = 1;
    while (length <= LONGEST_RAW_DELIMITER && quote[length] && quote[length] != '(') {
        closing[length] = quote[length];
        length++;
    }
    if (quote[length] != '(')
        return skip_quoted(quote);
    for (const char *at = quote + length; (at = strchr(at + 1, ')'));)
        if (strncmp(at, closing, length) == 0 && at[length] == '"')
            return at + length + 1;
    return quote + strlen(quote);
}

static const char *skip_number(const char *at)
{
    while (lexer_is_name_character(*at) || *at == '.' ||
           (at[0] == '\'' && lexer_is_name_character(at[1])))
        at += strchr("eEpP", at[0]) && (at[1] == '+' || at[1] == '-') ? 2 : 1;
    return at;
}

static const char *skip_line(const char *at)
{
    while (*(at = skip_blanks(at)) && *at != '\n')
        at = *at == '"' || *at == '\'' ? skip_quoted(at) : at + 1;
    return at;
}

static const char *skip_space(const char *at)
{
    while (*(at = skip_blanks(at)) == '\n')
        at++;
    return at;
}

/* Finds the string of a _Pragma whose name ends at `at`, and returns the operator's end, or NULL.
 */
static const char *skip_pragma_operator(const char *at, const char **ret_string)
{
    if (*(at = skip_space(at)) != '(')
        return NULL;
    at = skip_space(at + 1);
    *ret_string = at += *at == 'L';
    if (*at != '"')
        return NULL;
    at = skip_space(skip_quoted(at));
    return *at == ')' ? at + 1 : NULL;
}

static char *unquote(struct arena *arena, const char *quote, bool has_octal_escapes)
{
    struct text text = {.arena = arena};
    for (const char *at = quote + 1; *at && *at != '"' && *at != '\n'; at++) {
        char c = *at;
        if (c == '\\' && has_octal_escapes && strspn(at + 1, "01234567") >= 3) {
            c = (char)((at[1] - '0') * 64 + (at[2] - '0') * 8 + (at[3] - '0'));
            at += 3;
        } else if (c == '\\' && (at[1] == '"' || at[1] == '\\')) {
            c = *++at;
        }
        text_add(&text, &c, 1);
    }
    return text_string(&text);
}

static void advance(struct lexer *lexer, const char *to)
{
    for (; lexer->at < to; lexer->at++)
        lexer->place.line += *lexer->at == '\n';
}

static struct token take(struct lexer *lexer, enum token_kind kind, const char *end)
{
    const struct token token = {lexer->at, (uint32_t)(end - lexer->at), kind, lexer->place};
    advance(lexer, end);
    lexer->at_line_start = false;
    return token;
}

/* Gives TOKEN_END for a line that is not a token. */
static struct token take_preprocessor_line(struct lexer *lexer)
{
    const char *name = skip_blanks(lexer->at + 1);
    const size_t length = (size_t)(skip_name(name) - name);
    const enum token_kind kind = word_in("pragma", name, length)         ? TOKEN_PRAGMA
                                 : word_in("define undef", name, length) ? TOKEN_MACRO
                                                                         : TOKEN_END;
    const struct token token = take(lexer, kind, skip_line(name));
    const char *number = word_in("line", name, length) ? skip_blanks(name + length) : name;
    if (isdigit((unsigned char)*number)) {
        char *rest;
        lexer->place.line = (uint32_t)strtoul(number, &rest, 10) - 1;
        if (*skip_blanks(rest) == '"') {
            const char *flags = skip_quoted(skip_blanks(rest));
            lexer->place.file = unquote(lexer->arena, skip_blanks(rest), true);
            lexer->place.is_in_system_header = memchr(flags, '3', strspn(flags, " 1234"));
        }
        lexer->place.file += starts_with(lexer->place.file, "./") ? 2 : 0;
    }
    return token;
}

static struct token take_word(struct lexer *lexer)
{
    const char *end = skip_name(lexer->at);
    const size_t length = (size_t)(end - lexer->at);
    if (*end == '"' && word_in("R LR uR UR u8R", lexer->at, length))
        return take(lexer, TOKEN_STRING, skip_raw_string(end));
    if ((*end == '"' || *end == '\'') && word_in("L u U u8", lexer->at, length))
        return take(lexer, *end == '"' ? TOKEN_STRING : TOKEN_CHARACTER, skip_quoted(end));
    const char *string;
    const char *pragma_end = length == strlen("_Pragma") && starts_with(lexer->at, "_Pragma")
                                 ? skip_pragma_operator(end, &string)
                                 : NULL;
    return pragma_end ? take(lexer, TOKEN_PRAGMA, pragma_end) : take(lexer, TOKEN_NAME, end);
}

static struct token take_code(struct lexer *lexer)
{
    const char *at = lexer->at;
    if (isdigit((unsigned char)at[0]) || (at[0] == '.' && isdigit((unsigned char)at[1])))
        return take(lexer, TOKEN_NUMBER, skip_number(at));
    if (skip_name(at) > at)
        return take_word(lexer);
    if (*at == '"' || *at == '\'')
        return take(lexer, *at == '"' ? TOKEN_STRING : TOKEN_CHARACTER, skip_quoted(at));
    if (starts_with(at, "..."))
        return take(lexer, TOKEN_PUNCTUATION, at + 3);
    const bool is_pair = (at[1] == ':' || at[1] == '&' || (at[1] >= '<' && at[1] <= '>')) &&
                         word_in(":: -> <= >= == != << &&", at, 2);
    return take(lexer, TOKEN_PUNCTUATION, at + (is_pair ? 2 : 1));
}

const char *lexer_even_out(struct arena *arena, const char *text, size_t size)
{
    /* Callers often count the string's own NUL. */
    if (strlen(text) + 1 < size)
        return NULL;
    if (starts_with(text, "\xef\xbb\xbf"))
        text += 3;
    return strchr(text, '\r')
               ? string_replace(arena, string_replace(arena, text, "\r\n", "\n"), "\r", "\n")
               : text;
}

struct lexer lexer_start(struct arena *arena, const char *text, const char *file)
{
    return (struct lexer){arena, text, {file, 1}, true};
}

struct token lexer_next(struct lexer *lexer)
{
    for (;;) {
        advance(lexer, skip_blanks(lexer->at));
        if (*lexer->at == '\0')
            return take(lexer, TOKEN_END, lexer->at);
        if (*lexer->at == '\n') {
            advance(lexer, lexer->at + 1);
            lexer->at_line_start = true;
        } else if (*lexer->at == '#' && lexer->at_line_start) {
            const struct token token = take_preprocessor_line(lexer);
            if (token.kind != TOKEN_END)
                return token;
        } else {
            return take_code(lexer);
        }
    }
}

bool token_is(const struct token *token, const char *text)
{
    return token->start[0] == text[0] && strncmp(token->start, text, token->length) == 0 &&
           text[token->length] == '\0';
}

bool token_in(const struct token *token, const char *words)
{
    return word_in(words, token->start, token->length);
}

char *token_text(struct arena *arena, const struct token *token)
{
    return arena_copy(arena, token->start, token->length);
}

const char *token_pragma_text(struct arena *arena, const struct token *token)
{
    const char *string = "\"";
    if (*token->start != '#') {
        skip_pragma_operator(skip_name(token->start), &string);
        return skip_blanks(unquote(arena, string, false));
    }
    const char *line = token_text(arena, token);
    return skip_blanks(skip_name(skip_blanks(line + 1)));
}

void token_add_line_breaks(struct text *text, const struct token *token)
{
    for (uint32_t i = 0; i < token->length; i++)
        if (token->start[i] == '\n')
            text_puts(text, "\n");
}
