#include "gcc/fortran_scopes.h"

static bool accept_any(const char **at, const char *const *words)
{
    while (*words && !fortran_accept(at, *words))
        words++;
    return *words != NULL;
}

/* Names may begin with a keyword, and then an assignment or a construct's name follows. */
static bool is_keyword_statement(const char *text, const char *const *words)
{
    return !fortran_has_bare(text, "=:") && accept_any(&text, words);
}

static bool skip_prefix(const char **at)
{
    if (accept_any(at,
                   STRINGS("recursive", "non_recursive", "pure", "impure", "elemental", "module")))
        return true;
    if (!accept_any(at, STRINGS("integer", "real", "doubleprecision", "doublecomplex", "complex",
                                "logical", "character", "byte", "type", "class")))
        return false;
    if (fortran_accept(at, "*"))
        *at += strspn(*at, " \t0123456789");
    fortran_skip_parentheses(at);
    return true;
}

static bool read_header(struct arena *arena, const char *text, struct fortran_scope *ret)
{
    const char *at = text;
    while (skip_prefix(&at))
        continue;
    ret->prefix = arena_copy(arena, text, (size_t)(at - text));
    ret->is_function = fortran_accept(&at, "function");
    if (fortran_has_bare(text, "=:,") || (!ret->is_function && !fortran_accept(&at, "subroutine")))
        return false;
    ret->result = ret->name = fortran_take_name(arena, &at);
    const char *arguments = at;
    const bool has_arguments = fortran_skip_parentheses(&at);
    ret->arguments = arena_copy(arena, arguments, (size_t)(at - arguments));
    while (fortran_accept(&at, "bind"))
        fortran_skip_parentheses(&at);
    if (fortran_accept(&at, "result("))
        ret->result = fortran_take_name(arena, &at);
    ret->kind = SCOPE_PROCEDURE;
    return *ret->name && (has_arguments || !ret->is_function);
}

/* Outside any unit, every statement begins one. */
static void read_unit_start(struct arena *arena, const char *at, struct fortran_scope *ret)
{
    const bool is_keyword = !fortran_has_bare(at, "=");
    *ret = (struct fortran_scope){SCOPE_PROGRAM, .name = "MAIN__"};
    if (is_keyword && fortran_accept(&at, "program")) {
        ret->name = fortran_take_name(arena, &at);
    } else if (is_keyword && fortran_accept(&at, "module")) {
        *ret = (struct fortran_scope){SCOPE_MODULE, .name = fortran_take_name(arena, &at)};
    } else if (is_keyword && fortran_accept(&at, "submodule(")) {
        const char *ancestor = fortran_take_name(arena, &at);
        at = strchrnul(at, ')');
        fortran_accept(&at, ")");
        *ret = (struct fortran_scope){
            SCOPE_MODULE,
            .name = arena_printf(arena, "%s.%s", ancestor, fortran_take_name(arena, &at))};
    }
}

struct walk {
    struct arena *arena;
    struct fortran_scopes scopes;
    struct fortran_scope *current;
};

static void enter(struct walk *walk, const struct fortran_statement *statement,
                  struct fortran_scope found)
{
    struct fortran_scope *scope = ARENA_NEW(walk->arena, struct fortran_scope, 1);
    *scope = found;
    scope->parent = walk->current;
    scope->first = scope->last = scope->preamble_last = statement;
    PUSH(walk->arena, walk->scopes.all, scope);
    walk->current = scope;
}

static void enter_if_it_begins(struct walk *walk, const struct fortran_statement *statement)
{
    const struct fortran_scope *outer = walk->current;
    const bool is_in_block = outer && outer->kind == SCOPE_INTERFACE_BLOCK;
    const char *at = statement->text;
    struct fortran_scope found = {0};
    /* `module functions` is not a function: it has no arguments. `module subroutines` needs this.
     */
    const bool is_module = !outer && fortran_accept(&(const char *){at}, "module");
    if ((!outer || is_in_block || outer->has_contains) && !is_module &&
        read_header(walk->arena, at, &found)) {
        found.has_no_symbol =
            is_in_block && (outer->has_no_symbol || strcasestr(found.prefix, "module"));
        enter(walk, statement, found);
    } else if (outer && outer->has_contains && fortran_accept(&at, "moduleprocedure")) {
        enter(walk, statement,
              (struct fortran_scope){SCOPE_PROCEDURE, .name = fortran_take_name(walk->arena, &at)});
    } else if (!outer) {
        read_unit_start(walk->arena, at, &found);
        enter(walk, statement, found);
    }
    if (is_keyword_statement(statement->text, STRINGS("interface", "abstractinterface")))
        enter(walk, statement,
              (struct fortran_scope){
                  SCOPE_INTERFACE_BLOCK, .name = "",
                  .has_no_symbol = is_keyword_statement(statement->text, STRINGS("abstract"))});
}

static bool is_word(const char *text, const char *word)
{
    return fortran_accept(&text, word) && !text[strspn(text, " \t")];
}

static void follow(struct walk *walk, const struct fortran_statement *statement)
{
    struct fortran_scope *scope = walk->current;
    const char *text = statement->text;
    const bool is_implicit = is_keyword_statement(text, STRINGS("implicit"));
    /* A USE may rename with `=>`, but only after a comma. */
    const char *head = arena_copy(walk->arena, text, strcspn(text, ","));
    if (is_implicit ||
        (!fortran_has_bare(head, "=") && accept_any(&head, STRINGS("use", "import")) &&
         !fortran_has_bare(head, "(")))
        scope->preamble_last = statement;
    scope->has_implicit |= is_implicit;
    /* A derived type has a CONTAINS of its own. */
    if (is_word(text, "contains") || is_keyword_statement(text, STRINGS("endtype")))
        scope->has_contains = is_word(text, "contains");
    scope->last = statement;
    if (is_word(text, "end") ||
        is_keyword_statement(text,
                             STRINGS("endsubroutine", "endfunction", "endmodule", "endsubmodule",
                                     "endprogram", "endprocedure", "endblockdata", "endinterface")))
        walk->current = scope->parent;
}

struct fortran_scopes fortran_scopes_find(const struct fortran_text *text)
{
    struct walk walk = {
        text->arena,
        {.of_statement = ARENA_NEW(text->arena, struct fortran_scope *, text->statements.count)}};
    FOR_EACH(statement, text->statements) {
        if (!statement->is_directive)
            enter_if_it_begins(&walk, statement);
        walk.scopes.of_statement[statement - text->statements.items] = walk.current;
        if (!statement->is_directive && walk.current)
            follow(&walk, statement);
    }
    return walk.scopes;
}

bool fortran_scope_is_interface_body(const struct fortran_scope *scope)
{
    return scope->parent && scope->parent->kind == SCOPE_INTERFACE_BLOCK;
}

struct fortran_scope *fortran_scope_host(const struct fortran_scope *scope)
{
    struct fortran_scope *host = scope->parent;
    while (host && (host->kind == SCOPE_INTERFACE_BLOCK || fortran_scope_is_interface_body(host)))
        host = host->parent;
    return host;
}

const struct fortran_scope *fortran_scope_add_twin(struct fortran_text *text,
                                                   const struct fortran_scopes *scopes,
                                                   const struct fortran_scope *body,
                                                   const char *name)
{
    struct fortran_scope *host = fortran_scope_host(body);
    /* An internal procedure can contain none. */
    if (host->parent && host->parent->kind != SCOPE_MODULE)
        host = host->parent;
    const char *keyword = body->is_function ? "function" : "subroutine";
    struct text twin = {.arena = text->arena};
    text_printf(&twin, "%s%s %s %s%s", host->has_contains ? "" : "contains\n", body->prefix,
                keyword, name, body->arguments);
    if (body->is_function)
        text_printf(&twin, " result(%s)", body->result);
    for (const struct fortran_statement *each = body->first; each < body->last; each++) {
        const bool is_import = scopes->of_statement[each - text->statements.items] == body &&
                               each <= body->preamble_last &&
                               fortran_accept(&(const char *){each->text}, "import");
        text_printf(&twin, "%s\n",
                    each == body->first || each->is_directive || is_import ? "" : each->text);
        /* An interface body does not inherit its host's rules. */
        if (each == body->preamble_last && !body->has_implicit)
            text_puts(&twin, "implicit real(a-h,o-z), integer(i-n)\n");
    }
    text_printf(&twin, "end %s", keyword);
    struct fortran_line *end = &text->lines.items[host->last->first_line];
    PUSH(text->arena, end->before, fortran_text_format(text, twin.data));
    host->has_contains = true;
    return host;
}
