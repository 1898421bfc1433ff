#include "directives/prefetch.h"

#include "directives/constants.h"
#include "directives/dialect.h"
#include "directives/routines.h"
#include "directives/typenames.h"

/* More than a few cache lines for each thread would push out what the others have fetched. */
enum { MOST_LINES = 8, MOST_DIMENSIONS = 16, FIRST_AMD_WITH_PREFETCH = 0x1200 };

struct lowerer {
    struct parser parser;
    const struct program *program;
    const struct unit *unit;
    bool is_harmless; /* the current subarray's address can be computed whatever the data */
};

static void copy_token(struct lowerer *lowerer, struct text *to)
{
    struct parser *parser = &lowerer->parser;
    const struct token token = parser->token;
    const bool is_adapted = lowerer->unit->is_c && lowerer->program->target.vendor != VENDOR_HOST;
    text_puts(to, is_adapted ? dialect_c_word(parser->arena, &token) : parser_current(parser));
    parser_next(parser);
    text_puts(to, parser->token.start == token.start + token.length ? "" : " ");
}

static bool is_operand(const struct token *token)
{
    return token->kind == TOKEN_NAME || token->kind == TOKEN_NUMBER || token_in(token, ") ]");
}

/* `is_in_sum` tells whether the last parenthesis has something in it that no cast has. */
static bool may_trap(const struct token *previous, const struct token *token, bool is_in_sum)
{
    const bool follows_value = is_operand(previous) && (is_in_sum || !token_is(previous, ")"));
    return token_in(token, "[ -> {") || (token_is(token, "*") && !follows_value) ||
           (token_is(token, "(") && is_operand(previous)) ||
           (token_in(previous, "/ %") && (token->kind != TOKEN_NUMBER || *token->start == '0'));
}

/* Reads up to the `:` or `]` that ends a bound. Returns "" if there is none. */
static const char *parse_bound(struct lowerer *lowerer)
{
    struct parser *parser = &lowerer->parser;
    struct text bound = {.arena = parser->arena};
    struct token previous = {.start = ""};
    bool is_in_sum = false;
    for (int depth = 0, conditionals = 0;
         !parser_at_end(parser) &&
         (depth > 0 || !token_in(&parser->token, conditionals > 0 ? ") ] } ," : ": ) ] } ,"));) {
        const struct token token = parser->token;
        depth += token_in(&token, "( [ {") - token_in(&token, ") ] }");
        conditionals += depth > 0 ? 0 : token_is(&token, "?") - token_is(&token, ":");
        if (token_is(&token, "=") || starts_with_any(token.start, STRINGS("++", "--", ">>=")))
            parser_fail(parser, "a bound in a cache directive may not have side effects");
        else if (token_is(&token, ";") || token.kind == TOKEN_PRAGMA)
            parser_fail_expecting(parser, "']'");
        lowerer->is_harmless &= !may_trap(&previous, &token, is_in_sum);
        is_in_sum = !token_is(&token, "(") &&
                    (is_in_sum || token_in(&token, "+ -") || token.kind == TOKEN_NUMBER);
        previous = token;
        copy_token(lowerer, &bound);
    }
    return text_string(&bound);
}

static void refuse_negative(struct parser *parser, const char *length)
{
    struct parser constant = {.arena = parser->arena};
    parser_start(&constant, length);
    if (constants_evaluate(NULL, &constant) < 0 && !constant.problem && parser_at_end(&constant))
        parser_fail(parser, "the length of a subarray may not be negative");
}

static const char *parse_array(struct lowerer *lowerer)
{
    struct parser *parser = &lowerer->parser;
    struct text array = {.arena = parser->arena};
    if (token_is(&parser->token, "::"))
        copy_token(lowerer, &array);
    for (;;) {
        if (parser->token.kind != TOKEN_NAME)
            parser_fail_expecting(parser, "the name of an array");
        const bool is_this = !lowerer->unit->is_c && token_is(&parser->token, "this");
        copy_token(lowerer, &array);
        if (!token_in(&parser->token, ". -> ::"))
            return text_string(&array);
        lowerer->is_harmless &= is_this || !token_is(&parser->token, "->");
        copy_token(lowerer, &array);
    }
}

/* Members of an element, as in `p[i].position`. Any of them may be a pointer. */
static const char *parse_members(struct lowerer *lowerer)
{
    struct parser *parser = &lowerer->parser;
    struct text members = {.arena = parser->arena};
    while (token_in(&parser->token, ". ->")) {
        lowerer->is_harmless = false;
        copy_token(lowerer, &members);
        if (parser->token.kind != TOKEN_NAME)
            parser_fail_expecting(parser, "the name of a member");
        copy_token(lowerer, &members);
    }
    return text_string(&members);
}

/* Appends expressions of type void, each followed by a comma. */
static void lower_subarray(struct lowerer *lowerer, bool may_prefetch, struct text *out)
{
    struct parser *parser = &lowerer->parser;
    struct arena *arena = parser->arena;
    lowerer->is_harmless = true;
    const char *array = parse_array(lowerer);
    if (!token_is(&parser->token, "["))
        parser_fail(parser, "a cache directive takes elements and subarrays, such as %s[i:n]",
                    array);
    const char *element = array;
    const char *length = "1";
    struct text offset = {.arena = arena};
    struct text is_contiguous = {.arena = arena};
    for (int dimensions = 0; parser_accept(parser, "["); dimensions++) {
        if (dimensions == MOST_DIMENSIONS)
            parser_fail(parser, "a subarray may have %d dimensions at most", MOST_DIMENSIONS);
        /* Rows that are reached through pointers are somewhere else. */
        if (dimensions > 0)
            text_printf(&is_contiguous, " * (sizeof(%s) != sizeof(void *))", element);
        const char *lower = parse_bound(lowerer);
        const bool is_range = parser_accept(parser, ":");
        length = is_range ? parse_bound(lowerer) : "1";
        if (token_is(&parser->token, "]") && !*(is_range ? length : lower))
            parser_fail(parser, "'%s' needs %s here", array, is_range ? "a length" : "an index");
        refuse_negative(parser, length);
        parser_expect(parser, "]");
        lower = *lower ? lower : "0";
        element = arena_printf(arena, "%s[0]%s", element, parse_members(lowerer));
        /* Only integers can be subscripts. */
        text_printf(out, "(void)sizeof(%s), (void)sizeof(\"\"[(%s) * 0 + (%s) * 0]), ", element,
                    lower, length);
        text_printf(&offset, "%s(unsigned long)(%s) * sizeof(%s)", dimensions ? " + " : "", lower,
                    element);
    }
    if (may_prefetch && lowerer->is_harmless)
        text_printf(out, "__accd_prefetch(%s, %s, (long)((unsigned long)(%s) * sizeof(%s)%s)), ",
                    array, text_string(&offset), length, element, text_string(&is_contiguous));
}

static void declare_helper(const struct program *program, struct unit *unit)
{
    const bool is_nvidia = program->target.vendor == VENDOR_NVIDIA;
    struct text *out = &unit->prologue;
    /* The host's compiler takes the source's name from the first line. */
    text_puts(out, typenames_marker_in(unit, (struct place){unit->name, 1}));
    text_printf(out,
                "%s void __accd_prefetch(const volatile void *array, unsigned long offset, "
                "long size)\n{\n    const char *start = "
                "(const char *)((unsigned long)array + offset);\n",
                unit->is_c && unit->is_for_host
                    ? "extern __inline__ __attribute__((gnu_inline, always_inline))"
                    : "inline __attribute__((always_inline))");
    /* Only global memory gains, and a local array should stay in registers. Without the last
     * test, ptxas crashes on an address that it knows to be near null. */
    if (is_nvidia)
        text_puts(out, "    if (!__isGlobal((const void *)array) || !__isGlobal(start) || "
                       "(long)start <= 0xffffffffL) return;\n");
    const int line_size = unit->is_for_host ? 64 : 128;
    for (int at = 0; at < MOST_LINES * line_size; at += line_size)
        text_printf(out,
                    is_nvidia ? "    if (size > %d) asm volatile(\"prefetch.L1 [%%0];\" : : "
                                "\"l\"(start + %d));\n"
                              : "    if (size > %d) __builtin_prefetch(start + %d);\n",
                    at, at);
    text_puts(out, "}\n");
    /* A class's operator[] could do anything. */
    if (!unit->is_c)
        text_puts(out, "template <class T, class = int T::*>\n"
                       "inline void __accd_prefetch(const T &, unsigned long, long) {}\n");
}

/* Whether a statement here would be the body of an `if`, `else` or loop, in place of the next. */
static bool is_before_body(const struct unit *unit, token_index before)
{
    token_index at = before - 1;
    /* The same holds after labels as in front of them. */
    while (unit_is(unit, at, ":")) {
        token_index start = at - 1;
        while (start > 0 && !unit_in(unit, start, "case : ; { }"))
            start--;
        at = unit_is(unit, start, "case") ? start - 1 : at - 2;
    }
    return at > 0 && !unit_in(unit, at, "{ } ;");
}

/* Returns whether it may have used the helper. */
static bool lower_directive(struct program *program, const struct unit *unit, struct line *line,
                            const char *clauses, bool may_prefetch)
{
    struct lowerer lowerer = {{.arena = unit->arena}, program, unit, true};
    struct parser *parser = &lowerer.parser;
    struct text code = {.arena = unit->arena};
    parser_start(parser, clauses);
    parser_expect(parser, "(");
    if (parser_peek_is(parser, ":")) {
        if (!parser_accept(parser, "readonly"))
            parser_fail(parser, "the only modifier of a cache directive is 'readonly', not '%s'",
                        parser_current(parser));
        parser_next(parser);
    }
    do
        lower_subarray(&lowerer, may_prefetch, &code);
    while (parser_accept(parser, ","));
    parser_expect(parser, ")");
    parser_expect_end(parser);
    if (!line->is_nested || line->next_function ||
        !unit_in(unit, line->before - 1, "{ } ; : ) else do"))
        parser_fail(parser, "a cache directive belongs among the statements of a function");
    if (parser->problem) {
        program_error(program, line->token.place, "%s", parser->problem);
        return false;
    }
    line->spelling = arena_printf(
        unit->arena, is_before_body(unit, line->before) ? "if (%s0) {} else" : "%s(void)0;",
        code.data);
    return may_prefetch;
}

/* Where the body ends, if this token makes a function constexpr; otherwise the token. */
static token_index constexpr_end(const struct unit *unit, token_index at)
{
    if (!unit_is_cxx_word(unit, at, "constexpr consteval") || unit_is(unit, at - 1, "if"))
        return at;
    token_index end = at + 1;
    while (end < unit->end && !unit_in(unit, end, "{ ; constexpr consteval"))
        end = unit_skip(unit, end);
    /* A constructor's initialisers may have braces too. */
    while (unit_is(unit, end, "{") && unit_in(unit, unit_skip(unit, end), ", {"))
        for (end = unit_skip(unit, end); end < unit->end && !unit_in(unit, end, "{ ;");)
            end = unit_skip(unit, end);
    return unit_is(unit, end, "{") ? unit_skip(unit, end) - 1 : at;
}

void prefetch_lower(struct program *program, struct unit *unit)
{
    const bool has_prefetch =
        program->target.vendor != VENDOR_AMD || program->target.number >= FIRST_AMD_WITH_PREFETCH;
    bool needs_helper = false;
    token_index seen = 0;
    FOR_EACH(line, unit->lines) {
        const char *clauses = routines_text_after(unit->arena, line, "cache");
        if (!clauses)
            continue;
        while (seen + 1 < line->before)
            seen = constexpr_end(unit, seen + 1);
        const bool is_in_constexpr = seen >= line->before;
        needs_helper |=
            lower_directive(program, unit, line, clauses, has_prefetch && !is_in_constexpr);
    }
    if (needs_helper)
        declare_helper(program, unit);
}
