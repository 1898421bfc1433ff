#include "gcc/fortran_text.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/files.h"
#include "gcc/rewriting.h"

#define SENTINEL_WORD "$acc"
#define SENTINEL "!" SENTINEL_WORD

enum { INCLUDE_DEPTH_LIMIT = 12, FIRST_FIXED_COLUMN = 6, WRITTEN_LENGTH = 60 };

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t\f");
}

bool fortran_accept(const char **at, const char *word)
{
    const char *next = *at;
    for (; *word; word++, next++)
        if (tolower((unsigned char)*(next = skip_blanks(next))) != *word)
            return false;
    *at = next;
    return true;
}

const char *fortran_take_name(struct arena *arena, const char **at)
{
    struct text name = {.arena = arena};
    for (const char *next;
         isalnum((unsigned char)*(next = skip_blanks(*at))) || *next == '_' || *next == '$';
         *at = next + 1)
        text_add(&name, next, 1);
    return string_normalize(arena, text_string(&name));
}

/* Past one character, string or group in parentheses. */
static const char *skip_item(const char *at)
{
    int depth = 0;
    do {
        if (*at == '\'' || *at == '"')
            at = strchrnul(at + 1, *at);
        depth += (*at == '(') - (*at == ')');
        at += *at != '\0';
    } while (*at && depth > 0);
    return at;
}

bool fortran_skip_parentheses(const char **at)
{
    const bool is_there = *skip_blanks(*at) == '(';
    if (is_there)
        *at = skip_item(skip_blanks(*at));
    return is_there;
}

bool fortran_has_bare(const char *statement, const char *characters)
{
    while (*statement && !strchr(characters, *statement))
        statement = skip_item(statement);
    return *statement != '\0';
}

static void add_lines(struct fortran_text *text, const char *source, const char *name, int depth);

/* Returns false if the line is anything but the INCLUDE of a file with directives. */
static bool add_included(struct fortran_text *text, const char *line, int depth)
{
    struct arena *arena = text->arena;
    const bool is_comment = text->is_fixed_form && !isspace((unsigned char)*line) &&
                            tolower((unsigned char)*line) != 'i';
    if (is_comment || depth >= INCLUDE_DEPTH_LIMIT || !fortran_accept(&line, "include") ||
        !*(line = skip_blanks(line)) || !strchr("'\"", *line))
        return false;
    const char *name = arena_copy(arena, line + 1, (size_t)(strchrnul(line + 1, *line) - line - 1));
    FOR_EACH(folder, text->include_folders) {
        const char *path = *name == '/' || equals(*folder, ".")
                               ? name
                               : arena_printf(arena, "%s/%s", *folder, name);
        struct text content = {.arena = arena};
        if (file_read(path, SIZE_MAX, &content) < 0)
            continue;
        const char *source = lexer_even_out(arena, content.data, content.length);
        const size_t first = text->lines.count;
        add_lines(text, source ? source : "", path, depth + 1);
        for (size_t i = first; i < text->lines.count; i++) {
            if (strcasestr(text->lines.items[i].text, SENTINEL_WORD)) {
                PUSH(arena, text->included, path);
                return true;
            }
        }
        text->lines.count = first;
        return false;
    }
    return false;
}

static void add_lines(struct fortran_text *text, const char *source, const char *name, int depth)
{
    struct place place = {name, 1};
    for (const char *at = source, *end; *at; at = end + (*end == '\n'), place.line++) {
        end = strchrnul(at, '\n');
        const char *line = arena_copy(text->arena, at, (size_t)(end - at));
        if (*line == '#' && isdigit((unsigned char)*skip_blanks(line + 1))) {
            struct lexer marker = lexer_start(text->arena, line, place.file);
            place = lexer_next(&marker).place;
        } else if (!add_included(text, line, depth)) {
            PUSH(text->arena, text->lines, (struct fortran_line){line, place});
        }
    }
}

struct joiner {
    struct fortran_text *text;
    struct text joined;
    struct fortran_statement statement;
    char quote;
    bool is_continued; /* in free form, by the line before */
};

static void end_statement(struct joiner *joiner)
{
    struct arena *arena = joiner->text->arena;
    const char *text = skip_blanks(text_string(&joiner->joined));
    joiner->statement.text = skip_blanks(text + strspn(text, "0123456789"));
    if (*joiner->statement.text)
        PUSH(arena, joiner->text->statements, joiner->statement);
    joiner->joined = (struct text){.arena = arena};
    joiner->statement.first_line = joiner->statement.last_line;
    joiner->quote = '\0';
}

static void add_code(struct joiner *joiner, const char *code, size_t line, bool is_directive,
                     bool continues)
{
    if (!continues || is_directive != joiner->statement.is_directive) {
        end_statement(joiner);
        joiner->statement =
            (struct fortran_statement){.first_line = line, .is_directive = is_directive};
    }
    joiner->statement.last_line = line;
    joiner->is_continued = false;
    for (; *code && (joiner->quote || *code != '!'); code++) {
        const char *next =
            *code == '&' && !joiner->text->is_fixed_form ? skip_blanks(code + 1) : " ";
        if ((joiner->is_continued = !*next || (*next == '!' && !joiner->quote)))
            return;
        if (*code == joiner->quote || (!joiner->quote && strchr("'\"", *code)))
            joiner->quote = (char)(joiner->quote ? '\0' : *code);
        if (*code == ';' && !joiner->quote)
            end_statement(joiner);
        else
            text_add(&joiner->joined, code, 1);
    }
}

static void add_free_line(struct joiner *joiner, const char *line, size_t index)
{
    const char *code = skip_blanks(line);
    const bool is_directive = strncasecmp(code, SENTINEL, strlen(SENTINEL)) == 0;
    if (!is_directive && (!*code || *code == '!' || *line == '#'))
        return;
    line = is_directive ? code + strlen(SENTINEL) : line;
    code = skip_blanks(line);
    add_code(joiner, *code == '&' ? code + 1 : line, index, is_directive, joiner->is_continued);
}

static void add_fixed_line(struct joiner *joiner, const char *line, size_t index)
{
    const bool is_comment = *line && strchr("!cC*dD#", *line);
    const bool is_directive =
        is_comment && strncasecmp(line + 1, SENTINEL_WORD, strlen(SENTINEL_WORD)) == 0;
    /* A tab stands for the columns of the label, and a digit after it marks a continuation. */
    const size_t label = strcspn(line, "\t");
    const bool has_tab = label < FIRST_FIXED_COLUMN && line[label];
    const char *mark = line + (has_tab ? label + 1 : strnlen(line, FIRST_FIXED_COLUMN - 1));
    const bool continues = has_tab ? *mark >= '1' && *mark <= '9' : *mark && !strchr(" 0", *mark);
    const char *code = mark + (*mark && (continues || !has_tab));
    const char *first = skip_blanks(line);
    if (!is_directive && (is_comment || !*first || (*first == '!' && first != mark)))
        return;
    add_code(joiner,
             arena_copy(joiner->text->arena, code,
                        strnlen(code, joiner->text->fixed_line_length - FIRST_FIXED_COLUMN)),
             index, is_directive, continues);
}

void fortran_text_read(struct fortran_text *text, const char *source, const char *name)
{
    add_lines(text, source, text->name = name, 0);
    struct joiner joiner = {text, {.arena = text->arena}};
    for (size_t i = 0; i < text->lines.count; i++)
        (text->is_fixed_form ? add_fixed_line : add_free_line)(&joiner, text->lines.items[i].text,
                                                               i);
    end_statement(&joiner);
}

const char *fortran_text_write(const struct fortran_text *text)
{
    struct text out = {.arena = text->arena};
    struct place expected = {"", 0};
    /* gfortran takes the source's name from the first line, and misreads a second that is code. */
    text_puts(&out, rewriting_line_marker(text->arena, (struct place){text->name, 1}, false) + 1);
    FOR_EACH(line, text->lines) {
        const char *marker = rewriting_line_marker(text->arena, line->place, false) + 1;
        FOR_EACH(added, line->before)
            text_puts(&out, *added);
        if (line->before.count > 0 || line->place.line != expected.line ||
            !equals(line->place.file, expected.file))
            text_puts(&out, marker);
        text_printf(&out, "%s%s%s", line->replacement ? line->replacement : line->text,
                    line->replacement ? "" : "\n", line->after ? line->after : "");
        expected = (struct place){line->place.file,
                                  line->replacement || line->after ? 0 : line->place.line + 1};
    }
    return text_string(&out);
}

const char *fortran_text_format(const struct fortran_text *text, const char *statements)
{
    struct text out = {.arena = text->arena};
    string_list all = {0};
    string_split(text->arena, statements, "\n", &all);
    FOR_EACH(statement, all) {
        const bool has_sentinel = **statement == '!';
        const char *start =
            has_sentinel ? arena_copy(text->arena, *statement, strlen(SENTINEL)) : "     ";
        const char *rest = *statement + (has_sentinel ? strlen(SENTINEL " ") : 0);
        for (char mark = ' '; *rest; mark = '&') {
            const int length = (int)strnlen(rest, WRITTEN_LENGTH);
            text_printf(&out, "%s%c%.*s%s\n", start, mark, length, rest,
                        rest[length] && !text->is_fixed_form ? "&" : "");
            rest += length;
        }
    }
    return text_string(&out);
}
