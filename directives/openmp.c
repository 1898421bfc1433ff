#include "directives/openmp.h"

#include "directives/dialect.h"
#include "directives/scan.h"
#include "directives/signature.h"
#include "directives/typenames.h"

enum { NESTING_LIMIT = 64 };

typedef VECTOR(struct openmp_directive *) directive_stack;

struct reader {
    struct program *program;
    struct unit *unit;
    char *text; /* the unit's own copy */
    struct context context;
    struct constants constants;
    directive_stack variant_blocks;
    directive_stack target_blocks;
    struct openmp_directive *skipping; /* the outermost block that does not match */
    const char *skipped_from;          /* in the original text */
    struct place skipped_place;
};

/* OpenMP 6 also joins the words with underscores. */
static bool accept_declare(struct parser *parser, const char *word)
{
    if (token_is(&parser->token, "declare") && parser_peek_is(parser, word)) {
        parser_next(parser);
        return parser_accept(parser, word);
    }
    return parser_accept(parser, arena_printf(parser->arena, "declare_%s", word));
}

enum openmp_kind openmp_classify(struct arena *arena, const char *pragma, const char **ret_clauses)
{
    struct parser parser = {.arena = arena};
    parser_start(&parser, pragma);
    if (!parser_accept(&parser, "omp"))
        return OPENMP_OTHER;
    const bool begins = parser_accept(&parser, "begin");
    const bool ends = !begins && parser_accept(&parser, "end");
    enum openmp_kind kind = OPENMP_OTHER;
    if (accept_declare(&parser, "variant"))
        kind = begins ? OPENMP_BEGIN_VARIANT : ends ? OPENMP_END_VARIANT : OPENMP_VARIANT;
    else if (accept_declare(&parser, "target"))
        kind = ends                               ? OPENMP_END_TARGET
               : begins || parser_at_end(&parser) ? OPENMP_BEGIN_TARGET
                                                  : OPENMP_TARGET;
    *ret_clauses = parser.token.start;
    return kind;
}

static void parse_variant_name(struct parser *parser, struct openmp_directive *directive)
{
    parser_expect(parser, "(");
    directive->variant = parser_function_name(parser);
    if (parser_accept(parser, ":")) {
        directive->base = directive->variant;
        directive->variant = parser_function_name(parser);
    }
    const char *arguments = parser->token.start;
    for (int depth = 0; !parser_at_end(parser) && (depth > 0 || token_is(&parser->token, "<"));
         parser_next(parser))
        depth += token_is(&parser->token, "<") - token_is(&parser->token, ">");
    directive->variant = arena_printf(parser->arena, "%s%s", directive->variant,
                                      parser_text_since(parser, arguments));
    parser_expect(parser, ")");
}

static void parse_variant_clauses(struct parser *parser, const struct reader *reader,
                                  struct selector *ret)
{
    ret->text = NULL;
    while (!parser_at_end(parser)) {
        parser_accept(parser, ",");
        if (token_in(&parser->token, "adjust_args append_args"))
            parser_fail(parser, "'%s' has no meaning here, where there is no 'dispatch' construct",
                        parser_current(parser));
        else if (ret->text && token_is(&parser->token, "match"))
            parser_fail(parser, "more than one 'match' clause");
        parser_expect(parser, "match");
        parser_expect(parser, "(");
        *ret = selector_parse(parser, &reader->constants);
        parser_expect(parser, ")");
    }
    if (!ret->text)
        parser_fail(parser, "'declare variant' needs a 'match' clause");
}

static void parse_target_clauses(struct parser *parser, const struct reader *reader,
                                 struct openmp_directive *directive)
{
    const bool is_on_host = reader->program->target.vendor == VENDOR_HOST;
    while (!parser_at_end(parser)) {
        if (parser_accept(parser, "device_type")) {
            parser_expect(parser, "(");
            directive->excludes_the_target =
                token_is(&parser->token, is_on_host ? "nohost" : "host");
            if (!parser_accept(parser, "any host nohost"))
                parser_fail_expecting(parser, "any, host or nohost");
            parser_expect(parser, ")");
        } else if (parser_accept(parser, "indirect")) {
            if (parser_accept(parser, "(")) {
                constants_evaluate(&reader->constants, parser);
                parser_expect(parser, ")");
            }
        } else if (parser_accept(parser, "to enter link") || token_is(&parser->token, "(")) {
            parser_expect(parser, "(");
            do
                PUSH(parser->arena, directive->names, parser_function_name(parser));
            while (parser_accept(parser, ","));
            parser_expect(parser, ")");
        } else {
            parser_fail(parser, "'%s' is not a clause of 'declare target'", parser_current(parser));
        }
        parser_accept(parser, ",");
    }
    if (directive->names.count == 0)
        directive->kind = OPENMP_BEGIN_TARGET;
}

/* Returns NULL, or what is wrong. */
static const char *parse(const struct reader *reader, const char *clauses,
                         struct openmp_directive *directive)
{
    struct parser parser = {.arena = reader->unit->arena};
    parser_start(&parser, clauses);
    if (directive->kind == OPENMP_VARIANT)
        parse_variant_name(&parser, directive);
    if (directive->kind == OPENMP_VARIANT || directive->kind == OPENMP_BEGIN_VARIANT)
        parse_variant_clauses(&parser, reader, &directive->match.selector);
    else if (directive->kind == OPENMP_TARGET || directive->kind == OPENMP_BEGIN_TARGET)
        parse_target_clauses(&parser, reader, directive);
    parser_expect_end(&parser);
    if (parser.problem)
        directive->match.selector = (struct selector){.text = "match(...)"};
    return parser.problem;
}

static void judge(const struct reader *reader, struct match *match)
{
    const struct property *failed = selector_mismatch(&match->selector, &reader->context);
    if (failed)
        match->mismatch = selector_describe_mismatch(reader->unit->arena, failed, &reader->context);
    struct context whatever_the_condition = reader->context;
    whatever_the_condition.properties[TRAIT_CONDITION] = "true false";
    match->is_for_other_device = selector_mismatch(&match->selector, &whatever_the_condition);
}

static struct openmp_directive *innermost(const directive_stack *blocks)
{
    return blocks->count > 0 ? blocks->items[blocks->count - 1] : NULL;
}

/* For the report alone, so text that is not C yields nothing and no error. */
static void note_skipped_functions(struct reader *reader, const char *end)
{
    struct arena *arena = reader->unit->arena;
    struct unit part = {.arena = arena,
                        .name = reader->unit->name,
                        .is_c = reader->unit->is_c,
                        .text = arena_printf(arena, "%s%s",
                                             typenames_line_marker(arena, reader->skipped_place),
                                             arena_copy(arena, reader->skipped_from,
                                                        (size_t)(end - reader->skipped_from)))};
    if (unit_tokenize(&part) == 0 && scan_unit(&part))
        FOR_EACH(each, part.functions)
            if ((*each)->body && !(*each)->is_member)
                PUSH(arena, reader->skipping->skipped,
                     (struct skipped_function){
                         (*each)->name, (*each)->scope->path, signature_parameters(*each),
                         signature_written_parameters(*each), function_place(*each),
                         &innermost(&reader->variant_blocks)->match});
    scan_release(&part);
}

/* Returns NULL, or what is wrong. */
static const char *nest(struct reader *reader, struct openmp_directive *directive)
{
    struct arena *arena = reader->unit->arena;
    const bool is_variant =
        directive->kind == OPENMP_BEGIN_VARIANT || directive->kind == OPENMP_END_VARIANT;
    directive_stack *blocks = is_variant ? &reader->variant_blocks : &reader->target_blocks;
    struct openmp_directive *outer = innermost(blocks);
    if (directive->kind == OPENMP_END_VARIANT || directive->kind == OPENMP_END_TARGET) {
        if (!outer)
            return arena_printf(arena, "this 'end declare %s' ends no block",
                                is_variant ? "variant" : "target");
        outer->end = directive;
        blocks->count--;
        reader->skipping = outer == reader->skipping ? NULL : reader->skipping;
        return NULL;
    }
    if (is_variant && outer)
        selector_inherit(arena, &directive->match.selector, &outer->match.selector);
    judge(reader, &directive->match);
    if (is_variant || directive->kind == OPENMP_BEGIN_TARGET)
        PUSH(arena, *blocks, directive);
    if (is_variant && directive->match.mismatch && !reader->skipping)
        reader->skipping = directive;
    return NULL;
}

/* Returns whether the pragma is outside any block that is left out, or begins or ends one. */
static bool read_pragma(struct reader *reader, const struct token *token, const struct lexer *lexer)
{
    struct unit *unit = reader->unit;
    const char *clauses;
    const enum openmp_kind kind =
        openmp_classify(unit->arena, token_pragma_text(unit->arena, token), &clauses);
    const bool was_skipping = reader->skipping;
    if (kind == OPENMP_OTHER ||
        (was_skipping && kind != OPENMP_BEGIN_VARIANT && kind != OPENMP_END_VARIANT))
        return !was_skipping;
    if (was_skipping)
        note_skipped_functions(reader, token->start);
    reader->skipped_from = lexer->at;
    reader->skipped_place = lexer->place;

    struct openmp_directive *directive = ARENA_NEW(unit->arena, struct openmp_directive, 1);
    *directive = (struct openmp_directive){kind, reader->text + (token->start - unit->text),
                                           .place = token->place, .match.file = token->place.file};
    const char *problem = parse(reader, clauses, directive);
    const char *misplacement = nest(reader, directive);
    if (was_skipping && reader->skipping)
        return false;
    if (problem || misplacement)
        program_error(reader->program, token->place, "%s", problem ? problem : misplacement);
    PUSH(unit->arena, unit->openmp, directive);
    return true;
}

static void blank(const struct reader *reader, const struct token *token)
{
    char *start = reader->text + (token->start - reader->unit->text);
    for (uint32_t i = 0; i < token->length; i++)
        start[i] = start[i] == '\n' ? '\n' : ' ';
}

static void read_tokens(struct reader *reader)
{
    const struct unit *unit = reader->unit;
    const bool needs_constants = strstr(unit->text, "condition") || strstr(unit->text, "score");
    struct lexer lexer = lexer_start(unit->arena, unit->text, unit->name);
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind == TOKEN_PRAGMA ? !read_pragma(reader, &token, &lexer) : !!reader->skipping)
            blank(reader, &token);
        else if (needs_constants)
            constants_note(&reader->constants, &token, &lexer);
        if (reader->variant_blocks.count + reader->target_blocks.count > NESTING_LIMIT) {
            program_error(reader->program, token.place, "OpenMP blocks may nest %d deep at most",
                          NESTING_LIMIT);
            return;
        }
    }
    FOR_EACH(open, reader->variant_blocks)
        program_error(reader->program, (*open)->place, "this block has no 'end declare variant'");
    FOR_EACH(open, reader->target_blocks)
        program_error(reader->program, (*open)->place, "this block has no 'end declare target'");
}

/* Spares most sources a second reading. A comment could stand between the words. */
static bool may_have_directive(const char *text)
{
    while ((text = strstr(text, "declare"))) {
        text += strlen("declare");
        if (starts_with_any(text + strspn(text, "_ \t\v\f\\\r\n"),
                            STRINGS("variant", "target", "/")))
            return true;
    }
    return false;
}

bool openmp_read(struct program *program, struct unit *unit)
{
    if (!may_have_directive(unit->text))
        return true;
    const unsigned earlier_errors = program->errors;
    struct reader reader = {program, unit, arena_strdup(unit->arena, unit->text),
                            selectors_context(unit->arena, &program->target, unit->text),
                            .constants = {.arena = unit->arena}};
    read_tokens(&reader);
    constants_release(&reader.constants);
    unit->text = reader.text;
    return program->errors == earlier_errors;
}

/* A declaration that fails if the compiler disagrees with constants.h. */
static const char *confirmation(const struct unit *unit, const struct line *line,
                                const string_list *claims)
{
    const char *all = string_join(unit->arena, claims, " && ");
    const char *message = "accd cannot evaluate this selector; use a macro";
    if (!unit->is_c || !unit->is_for_host)
        return arena_printf(unit->arena, "static_assert(%s, \"%s\");", all, message);
    /* In C, compilers take a `const` variable for a constant only in an initialiser. */
    return arena_printf(
        unit->arena,
        "__extension__ _Static_assert(__builtin_constant_p(%1$s) ? %1$s : 1, \"%2$s\"); "
        "__extension__ static const int __accd_selector_%3$td __attribute__((unused)) = 1 / "
        "(%1$s);",
        all, message, line - unit->lines.items);
}

static void take_out(struct program *program, const struct unit *unit,
                     const struct openmp_directive *directive)
{
    struct line *line = directive->line;
    line->dropped = true;
    const string_list *claims = &directive->match.selector.claims;
    if (claims->count > 0 && !line->is_nested)
        line->spelling = confirmation(unit, line, claims);
    if (line->is_nested &&
        (directive->kind == OPENMP_BEGIN_VARIANT || directive->kind == OPENMP_END_VARIANT))
        program_error(program, directive->place,
                      "a 'declare variant' block is supported at namespace scope only");
}

/* Every function is compiled for every target anyway, unless this says otherwise. */
static void declare_target(const struct program *program, struct unit *unit)
{
    struct listed {
        bool excludes_the_target;
        UT_hash_handle hh;
    } *listed = NULL, *found;
    /* For each token, the innermost block around it. */
    const struct openmp_directive **blocks = NULL;
    FOR_EACH(each, unit->openmp) {
        const struct openmp_directive *directive = *each;
        if (directive->kind < OPENMP_TARGET)
            continue;
        if (!blocks)
            blocks = ARENA_NEW(unit->arena, const struct openmp_directive *, unit->end + 1);
        for (token_index at = directive->line->before;
             directive->end && at < directive->end->line->before; at++)
            blocks[at] = directive;
        FOR_EACH(written, directive->names) {
            const char *name = unqualified(*written);
            found = ARENA_NEW(unit->arena, struct listed, 1);
            found->excludes_the_target = directive->excludes_the_target;
            HASH_ADD_KEYPTR(hh, listed, name, strlen(name), found);
        }
    }
    if (!blocks)
        return;
    FOR_EACH(each, unit->functions) {
        const struct openmp_directive *block = blocks[(*each)->first];
        HASH_FIND_STR(listed, (*each)->name, found);
        (*each)->is_for_other_device |=
            found ? found->excludes_the_target : block && block->excludes_the_target;
    }
    FOR_EACH(variable, unit->variables) {
        found = NULL;
        for (token_index at = variable->first;
             !found && at < variable->last && !unit_is(unit, at, "="); at = unit_skip(unit, at))
            HASH_FIND(hh, listed, unit_token(unit, at)->start, unit_token(unit, at)->length, found);
        if (found || blocks[variable->first])
            dialect_place_cxx_variable(program, unit, *variable);
    }
    HASH_CLEAR(hh, listed);
}

void openmp_place(struct program *program, struct unit *unit)
{
    struct line *line = unit->lines.items;
    FOR_EACH(each, unit->openmp) {
        while (line->token.start != (*each)->start)
            line++;
        (*each)->line = line;
        take_out(program, unit, *each);
    }
    declare_target(program, unit);
}
