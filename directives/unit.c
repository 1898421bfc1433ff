#include "directives/unit.h"

/* Bounds the search for a closing `>`, which would make a long run of comparisons quadratic. */
enum { LONGEST_TEMPLATE_ARGUMENTS = 4096 };

static token_index match_brackets(struct unit *unit)
{
    static const char openers[] = "([{";
    static const char closers[] = ")]}";
    struct unit_token *tokens = unit->tokens.items;
    /* Until it is closed, a bracket's partner is the one around it. */
    token_index open = 0;
    for (token_index at = 1; at < unit->end; at++) {
        if (tokens[at].token.kind != TOKEN_PUNCTUATION)
            continue;
        const char *closer = strchr(closers, *tokens[at].token.start);
        if (strchr(openers, *tokens[at].token.start)) {
            tokens[at].partner = open;
            open = at;
        } else if (closer && *tokens[open].token.start == openers[closer - closers]) {
            tokens[at].partner = open;
            open = tokens[open].partner;
            tokens[tokens[at].partner].partner = at;
        } else if (closer) {
            return at;
        }
    }
    return open;
}

static bool opens_hidden_block(const struct unit *unit, const struct token *token)
{
    return unit->hidden_folder && *token->start == '{' &&
           strstr(token->place.file, unit->hidden_folder) &&
           unit->tokens.items[unit->tokens.count - 2].token.kind != TOKEN_STRING; /* extern "C" */
}

/* Returns its closing brace. */
static struct token skip_block(struct lexer *lexer)
{
    struct token token;
    int depth = 1;
    do {
        token = lexer_next(lexer);
        depth += (*token.start == '{') - (*token.start == '}');
    } while (depth > 0 && token.kind != TOKEN_END);
    return token;
}

token_index unit_tokenize(struct unit *unit)
{
    struct lexer lexer = lexer_start(unit->arena, unit->text, unit->name);

    PUSH(unit->arena, unit->tokens, (struct unit_token){.token = {"", 0, TOKEN_END, lexer.place}});
    struct token token = unit->tokens.items[0].token;
    do {
        token = opens_hidden_block(unit, &token) ? skip_block(&lexer) : lexer_next(&lexer);
        unit->end = (token_index)unit->tokens.count;
        if (token.kind == TOKEN_PRAGMA || token.kind == TOKEN_MACRO)
            PUSH(unit->arena, unit->lines,
                 (struct line){token, unit->end, .dropped = token.kind == TOKEN_MACRO});
        else
            PUSH(unit->arena, unit->tokens, (struct unit_token){.token = token});
        if (!unit->is_c && token_is(&token, "friend"))
            PUSH(unit->arena, unit->friends, unit->end);
    } while (token.kind != TOKEN_END);
    unit->prologue.arena = unit->epilogue.arena = unit->arena;
    return match_brackets(unit);
}

token_index unit_skip(const struct unit *unit, token_index at)
{
    const token_index partner = at < unit->end ? unit->tokens.items[at].partner : 0;
    return (partner > at ? partner : at) + 1;
}

token_index unit_skip_attribute(const struct unit *unit, token_index at)
{
    if (unit_is(unit, at, "[") && unit_is(unit, at + 1, "["))
        return unit_skip(unit, at);
    if (unit_is(unit, at + 1, "(") &&
        unit_in(unit, at,
                "__attribute__ __attribute __declspec alignas _Alignas __launch_bounds__ "
                "asm __asm __asm__"))
        return unit_skip(unit, at + 1);
    return at;
}

token_index unit_skip_angles(const struct unit *unit, token_index at)
{
    int depth = 0;
    for (int steps = 0; at < unit->end && steps < LONGEST_TEMPLATE_ARGUMENTS; steps++) {
        if (unit_in(unit, at, "; ) ] }"))
            return 0;
        if (unit_is(unit, at, "<") && unit_is_name(unit, at - 1))
            depth++;
        if (unit_is(unit, at, ">") && --depth <= 0)
            return at + 1;
        at = unit_skip(unit, at);
    }
    return 0;
}

bool unit_has(const struct unit *unit, token_index first, token_index last, const char *words)
{
    while (first <= last && !unit_in(unit, first, words))
        first++;
    return first <= last;
}

bool unit_is_call(const struct unit *unit, token_index first, token_index last)
{
    const token_index before = first - 1;
    const bool is_declaration =
        unit_is_name(unit, before) && !unit_in(unit, before, "return else do case throw");
    return unit_is(unit, last + 1, "(") && !unit_in(unit, before, ". ->") && !is_declaration;
}

bool unit_is_shadowed(const struct function *function, const char *name)
{
    const struct unit *unit = function->unit;
    for (token_index at = function->parameters; at < function->last; at++)
        if (unit_is(unit, at, name) && !unit_is(unit, at + 1, "(") &&
            (unit_is_name(unit, at - 1) || unit_in(unit, at - 1, "* &")))
            return true;
    return false;
}

bool unit_is_cxx_word(const struct unit *unit, token_index at, const char *words)
{
    return !unit->is_c && unit_in(unit, at, words);
}

char *unit_join(const struct unit *unit, token_index first, token_index last)
{
    struct text text = {.arena = unit->arena};
    for (token_index at = first; at <= last; at++) {
        if (at > first && unit_is_name(unit, at - 1) && unit_is_name(unit, at))
            text_puts(&text, " ");
        text_add(&text, unit_token(unit, at)->start, unit_token(unit, at)->length);
    }
    return text_string(&text);
}

static void write_token(const struct unit_token *edited, struct text *text)
{
    if (edited->spelling)
        text_puts(text, edited->spelling);
    else if (!edited->dropped)
        text_add(text, edited->token.start, edited->token.length);
}

void unit_copy_token(const struct unit *unit, token_index at, struct text *text)
{
    const struct token *previous = unit_token(unit, at - 1);
    if (previous->start + previous->length != unit_token(unit, at)->start)
        text_puts(text, " ");
    write_token(&unit->tokens.items[at], text);
}

void unit_respell(struct unit *unit, token_index at, const char *spelling)
{
    if (!unit->tokens.items[at].dropped)
        unit->tokens.items[at].spelling = spelling;
}

void unit_surround(struct unit *unit, token_index at, const char *before, const char *after)
{
    struct text text = {.arena = unit->arena};
    text_puts(&text, before);
    write_token(&unit->tokens.items[at], &text);
    text_puts(&text, after);
    unit_respell(unit, at, text.data);
}

void unit_drop(struct unit *unit, token_index first, token_index last)
{
    for (token_index at = first; at <= last && at < unit->end; at++) {
        unit->tokens.items[at].dropped = true;
        unit->tokens.items[at].spelling = NULL;
    }
}

void unit_drop_body(const struct function *function)
{
    struct unit *unit = function->unit;
    if (!function->body || unit->tokens.items[function->body].dropped)
        return;
    unit_drop(unit, function->is_qualified ? function->first : function->body, function->last);
    if (!function->is_qualified)
        unit->tokens.items[function->body].spelling = ";";
}

/* Keeps what an edit has put around it. */
static void drop_word(struct unit *unit, token_index at)
{
    const char *spelling = unit->tokens.items[at].spelling;
    unit_drop(unit, at, at);
    if (spelling && ends_with(spelling, unit_join(unit, at, at)))
        unit->tokens.items[at].spelling =
            arena_copy(unit->arena, spelling, strlen(spelling) - unit_token(unit, at)->length);
}

void unit_drop_inlining(const struct function *function)
{
    struct unit *unit = function->unit;
    for (token_index at = function->first; at <= function->head_last; at++) {
        const token_index after = unit_skip_attribute(unit, at);
        if (at == function->parameters)
            at = unit_skip(unit, at) - 1;
        else if (after > at &&
                 unit_has(unit, at, after - 1, "noinline __noinline__ always_inline") &&
                 !unit_has(unit, at, after - 1, "device host"))
            unit_drop(unit, at, after - 1);
        else if (unit_in(unit, at,
                         "inline __inline __inline__ __forceinline__ constexpr __noinline__"))
            drop_word(unit, at);
    }
}

/* Copies the source up to an edited token, and returns where to go on. */
static const char *write_edit(struct text *text, const char *copied, const struct unit_token *edit)
{
    text_add(text, copied, (size_t)(edit->token.start - copied));
    write_token(edit, text);
    token_add_line_breaks(text, &edit->token);
    return edit->token.start + edit->token.length;
}

char *unit_write(const struct unit *unit)
{
    struct text text = {.arena = unit->arena};
    text_reserve(&text, strlen(unit->text) + unit->prologue.length + unit->epilogue.length);
    text_add(&text, unit->prologue.data, unit->prologue.length);
    const struct unit_token *tokens = unit->tokens.items;
    const char *copied = unit->text;
    size_t next_line = 0;
    for (token_index at = 1; at <= unit->end; at++) {
        for (; next_line < unit->lines.count && unit->lines.items[next_line].before == at;
             next_line++) {
            const struct line *line = &unit->lines.items[next_line];
            const bool is_gone = line->is_nested && tokens[at - 1].dropped && tokens[at].dropped;
            if (line->dropped || line->spelling || is_gone)
                copied =
                    write_edit(&text, copied,
                               &(struct unit_token){line->token, is_gone ? NULL : line->spelling,
                                                    .dropped = true});
        }
        if (tokens[at].dropped || tokens[at].spelling)
            copied = write_edit(&text, copied, &tokens[at]);
    }
    text_puts(&text, copied);
    text_puts(&text, "\n");
    text_add(&text, unit->epilogue.data, unit->epilogue.length);
    return text.data;
}
