#include "gcc/ptx.h"

#include <stdlib.h>

static bool is_directive(const struct token *token)
{
    return token->kind == TOKEN_NAME && token->start[-1] == '.';
}

static const char *find_marker(const char *limit, const char *start)
{
    const char *line = start;
    while (line > limit && strchr(" \t", line[-1]))
        line--;
    const char *earlier = line > limit ? memrchr(limit, '\n', (size_t)(line - 1 - limit)) : NULL;
    return earlier && starts_with(earlier + 1, "// BEGIN ") ? earlier + 1 : start;
}

static void note_directive(struct ptx_item *item, const struct token *directive)
{
    item->is_extern |= token_is(directive, "extern");
    item->is_global |= token_in(directive, "extern visible weak");
    if (token_in(directive, "func entry section"))
        item->kind = token_is(directive, "func")    ? PTX_FUNCTION
                     : token_is(directive, "entry") ? PTX_KERNEL
                                                    : PTX_DEBUG;
}

/* Reads on from the dot that starts an item. */
static struct ptx_item read_item(struct lexer *lexer, const char *start)
{
    struct ptx_item item = {.name = "", .start = start};
    int depth = 0;
    for (struct token token; (token = lexer_next(lexer)).kind != TOKEN_END;) {
        if (depth == 0 && is_directive(&token))
            note_directive(&item, &token);
        else if (depth == 0 && token.kind == TOKEN_NAME && !*item.name)
            item.name = token_text(lexer->arena, &token);
        if (token.kind != TOKEN_PUNCTUATION)
            continue;
        const char mark = *token.start;
        if (mark == '{' && depth == 0 && item.kind != PTX_VARIABLE)
            item.body = token.start;
        depth += (mark == '{' || mark == '(') - (mark == '}' || mark == ')');
        if (depth <= 0 && mark == (item.body ? '}' : ';'))
            break;
    }
    item.end = lexer->at;
    return item;
}

struct ptx_module ptx_parse(struct arena *arena, const char *text)
{
    struct ptx_module module = {.arena = arena, .rest = text};
    struct lexer lexer = lexer_start(arena, text, "");
    const char *previous_end = text;
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;
         previous_end = lexer.at) {
        const char *line_end = strchrnul(token.start, '\n');
        if (starts_with(token.start, ".version"))
            module.version = (unsigned)strtoul(token.start + strlen(".version"), NULL, 10);
        if (starts_with_any(token.start, STRINGS(".version", ".target", ".address_size"))) {
            module.rest = lexer.at = line_end;
            continue;
        }
        struct ptx_item item = {
            .kind = PTX_DEBUG, .name = "", .start = token.start, .end = line_end};
        if (starts_with_any(token.start, STRINGS(".file", ".loc ", ".loc\t")) ||
            !token_is(&token, "."))
            lexer.at = line_end;
        else
            item = read_item(&lexer, token.start);
        item.marker = find_marker(previous_end, item.start);
        PUSH(arena, module.items, item);
    }
    module.preamble = arena_copy(arena, text, (size_t)(module.rest - text));
    return module;
}

const char *ptx_write(const struct ptx_module *module)
{
    struct text text = {.arena = module->arena};
    const char *copied = module->rest;
    FOR_EACH(item, module->items) {
        if (!item->replacement || item->marker < copied)
            continue;
        text_add(&text, copied, (size_t)(item->marker - copied));
        text_puts(&text, item->replacement);
        copied = item->end;
    }
    text_puts(&text, copied);
    return text.data;
}

struct ptx_prototype ptx_prototype(struct arena *arena, const struct ptx_item *function)
{
    struct ptx_prototype prototype = {0};
    struct lexer lexer = lexer_start(arena, function->start, "");
    const char *end = function->body ? function->body : function->end;
    bool follows_name = false;
    for (struct token token; (token = lexer_next(&lexer)).start < end;) {
        follows_name |= token_is(&token, function->name) && !is_directive(&token);
        if (!is_directive(&token) || !token_is(&token, "param"))
            continue;
        lexer_next(&lexer);
        token = lexer_next(&lexer);
        if (follows_name)
            PUSH(arena, prototype.parameters, token_text(arena, &token));
        else
            prototype.result = token_text(arena, &token);
    }
    return prototype;
}

const char *ptx_prototype_text(struct arena *arena, const struct ptx_prototype *prototype)
{
    return arena_printf(arena, "%s(%s)", prototype->result ? prototype->result : "void",
                        string_join(arena, &prototype->parameters, ", "));
}

struct token ptx_next_symbol(struct lexer *lexer)
{
    const char *start = lexer->at;
    bool is_in_call = false;
    struct token token;
    while ((token = lexer_next(lexer)).kind != TOKEN_END) {
        is_in_call |= token_is(&token, "call");

        if (token.kind != TOKEN_NAME || (token.start > start && strchr(".%:", token.start[-1])))
            continue;
        /* A function may well be called `exit` or `sqrt`. */
        if (*lexer->at != '.' && !token_in(&token, "bra call") &&
            !(!is_in_call && *lexer->at == ';' && token_in(&token, "ret exit trap brkpt")))
            break;
    }
    return token;
}
