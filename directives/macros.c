#include "directives/macros.h"

#include <uthash.h>

#include "directives/openmp.h"

#define BEGIN_MARK "__accd_pragma_begin"
#define END_MARK "__accd_pragma_end"

/* Where the part of a pragma that is subject to expansion begins, or NULL. Clang expands loop hints
 * and `pack` when it compiles, by which time the macros are gone. */
static const char *expandable_part(struct arena *arena, const struct preprocessed *source,
                                   const char *pragma)
{
    struct lexer lexer = lexer_start(arena, pragma, "");
    const struct token first = lexer_next(&lexer);
    if (token_is(&first, "acc"))
        return lexer.at;
    const char *clauses;
    if (token_is(&first, "omp"))
        return openmp_classify(arena, pragma, &clauses) == OPENMP_OTHER || !*clauses ? NULL
                                                                                     : clauses;
    if (source->history)
        return NULL;
    if (token_in(&first, "unroll unroll_and_jam pack"))
        return lexer.at;
    const struct token second = lexer_next(&lexer);
    return token_in(&first, "clang GCC") && token_in(&second, "loop unroll") ? lexer.at : NULL;
}

struct macro_name {
    UT_hash_handle hh;
};

struct replay {
    struct arena *arena;
    const char *options; /* NULL to leave the pragmas out */
    struct text probe;
    struct macro_name *names;
    bool is_needed;
};

static void replay_macro(struct replay *replay, const struct token *line)
{
    struct lexer lexer = lexer_start(replay->arena, line->start + 1, "");
    lexer_next(&lexer);
    const struct token name = lexer_next(&lexer);
    struct macro_name *known;
    HASH_FIND(hh, replay->names, name.start, name.length, known);
    if (!known) {
        known = ARENA_NEW(replay->arena, struct macro_name, 1);
        HASH_ADD_KEYPTR(hh, replay->names, name.start, name.length, known);
    }
    text_printf(&replay->probe, "#undef %.*s\n%.*s\n", (int)name.length, name.start,
                (int)line->length, line->start);
}

static void replay_pragma(struct replay *replay, const char *part)
{
    struct lexer lexer = lexer_start(replay->arena, part, "");
    lexer.at_line_start = false;
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        const struct macro_name *known;
        HASH_FIND(hh, replay->names, token.start, token.length, known);
        const bool may_be_predefined =
            token.kind == TOKEN_NAME &&
            (token.start[0] == '_' || strstr(replay->options, token_text(replay->arena, &token)));
        replay->is_needed |= known || may_be_predefined;
    }
    text_printf(&replay->probe, BEGIN_MARK " %s\n" END_MARK "\n", part);
}

static void replay_source(struct replay *replay, const struct preprocessed *source)
{
    struct arena *arena = replay->arena;
    struct lexer lexer = lexer_start(arena, source->history ? source->history : source->text, "");
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        /* The probe gets what <built-in> and <command-line> define in the same way. */
        if (token.kind == TOKEN_MACRO && (source->history || token.place.file[0] != '<'))
            replay_macro(replay, &token);
        if (token.kind != TOKEN_PRAGMA)
            continue;
        const char *pragma = token_pragma_text(arena, &token);
        const char *part = expandable_part(arena, source, pragma);
        if (part && replay->options)
            replay_pragma(replay, part);
        else if (starts_with(pragma, "push_macro") || starts_with(pragma, "pop_macro"))
            text_printf(&replay->probe, "#pragma %s\n", pragma);
    }
    HASH_CLEAR(hh, replay->names);
}

/* Digraphs, trigraphs, a word split over two lines, or anything between a # and its word. */
static bool has_odd_spelling(const char *history)
{
    if (strstr(history, "%:") || strstr(history, "?\?=") || strstr(history, "?\?/"))
        return true;
    for (const char *at = history; (at = strpbrk(at, "\\#")); at++) {
        const char *next = at + 1 + strspn(at + 1, " \t\r");
        const char *before = at;
        while (before > history && (before[-1] == ' ' || before[-1] == '\t'))
            before--;
        const bool starts_line = before == history || before[-1] == '\n' || before[-1] == '/';
        if (*at == '#' ? starts_line && *next && strchr("\\/\f\v", *next)
                       : *next == '\n' && at > history && lexer_is_name_character(at[-1]) &&
                             (lexer_is_name_character(next[1]) || next[1] == '\\'))
            return true;
    }
    return false;
}

const char *macros_restore(struct arena *arena, const char *history)
{
    if (has_odd_spelling(history))
        return NULL;
    struct replay replay = {.arena = arena, .probe = {.arena = arena}};
    replay_source(&replay, &(struct preprocessed){.history = history});
    return text_string(&replay.probe);
}

const char *macros_probe(struct arena *arena, const struct preprocessed *source,
                         const char *options)
{
    if (!strstr(source->text, "ragma"))
        return NULL;
    struct replay replay = {.arena = arena, .options = options, .probe = {.arena = arena}};
    replay_source(&replay, source);
    return replay.is_needed ? replay.probe.data : NULL;
}

/* Appends the next expansion. Returns false if there is none left. */
static bool take_expansion(struct lexer *output, struct text *pragma)
{
    struct token token;
    do
        token = lexer_next(output);
    while (token.kind != TOKEN_END && !token_is(&token, BEGIN_MARK));
    for (const char *previous_end = NULL;
         (token = lexer_next(output)).kind != TOKEN_END && !token_is(&token, END_MARK);
         previous_end = token.start + token.length) {
        text_puts(pragma, token.start == previous_end ? "" : " ");
        text_add(pragma, token.start, token.length);
    }
    return token.kind != TOKEN_END;
}

const char *macros_apply(struct arena *arena, const struct preprocessed *source,
                         const char *probe_output)
{
    struct text result = {.arena = arena};
    struct lexer output = lexer_start(arena, probe_output, "");
    struct lexer lexer = lexer_start(arena, source->text, "");
    const char *copied = source->text;
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        const char *original = token.kind == TOKEN_PRAGMA ? token_pragma_text(arena, &token) : NULL;
        const char *part = original ? expandable_part(arena, source, original) : NULL;
        if (!part)
            continue;
        struct text pragma = {.arena = arena};
        text_add(&pragma, original, (size_t)(part - original));
        if (!take_expansion(&output, &pragma))
            return NULL;
        text_add(&result, copied, (size_t)(token.start - copied));
        if (*token.start == '#')
            text_printf(&result, "#pragma %s", pragma.data);
        else
            text_printf(&result, "_Pragma(%s)", string_literal(arena, pragma.data));
        token_add_line_breaks(&result, &token);
        copied = token.start + token.length;
    }
    text_puts(&result, copied);
    return take_expansion(&output, &(struct text){.arena = arena}) ? NULL : result.data;
}
