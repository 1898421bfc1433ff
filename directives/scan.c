#include "directives/scan.h"

#include "directives/declarator.h"

struct known_namespace {
    const struct scope *scope;
    UT_hash_handle hh;
};

struct scanner {
    struct unit *unit;
    struct arena *arena;
    size_t next_line;
    bool is_too_deep;
};

static void remember_namespace(struct scanner *scanner, const char *path, const struct scope *scope)
{
    struct known_namespace *known;
    HASH_FIND_STR(scanner->unit->namespaces, path, known);
    if (known)
        return;
    known = ARENA_NEW(scanner->arena, struct known_namespace, 1);
    known->scope = scope;
    HASH_ADD_KEYPTR(hh, scanner->unit->namespaces, path, strlen(path), known);
}

const struct scope *scan_find_namespace(const struct unit *unit, const struct scope *from,
                                        const char *qualifier)
{
    const bool is_absolute = starts_with(qualifier, "::");
    for (; from; from = from->parent) {
        const char *path =
            is_absolute ? qualifier + 2 : arena_printf(unit->arena, "%s%s", from->path, qualifier);
        const struct known_namespace *known;
        HASH_FIND_STR(unit->namespaces, path, known);
        if (known)
            return known->scope;
    }
    return NULL;
}

static const struct scope *enter_namespace(struct scanner *scanner, const struct scope *parent,
                                           const char *name, bool is_inline)
{
    struct arena *arena = scanner->arena;
    struct scope *scope = ARENA_NEW(arena, struct scope, 1);
    *scope = *parent;
    scope->parent = parent;
    scope->is_internal |= !*name;
    if (*name)
        scope->full_path = arena_printf(arena, "%s%s::", parent->full_path, name);
    /* Only its first opening need say that a namespace is inline. */
    const struct scope *earlier =
        scan_find_namespace(scanner->unit, parent, arena_printf(arena, "::%s", scope->full_path));
    is_inline |= *name && earlier && equals(earlier->path, parent->path);
    if (*name && !is_inline)
        scope->path = arena_printf(arena, "%s%s::", parent->path, name);
    scope->opening = arena_printf(arena, "%s%snamespace %s { ", parent->opening,
                                  is_inline ? "inline " : "", name);
    scope->closing = arena_printf(arena, "%s }", parent->closing);
    remember_namespace(scanner, scope->full_path, scope);
    remember_namespace(scanner, scope->path, scope);
    scanner->is_too_deep |= strlen(scope->closing) / 2 > SCAN_NESTING_LIMIT;
    return scope;
}

/* If a namespace or an `extern "C"` block opens here, returns its brace. */
static token_index open_block(struct scanner *scanner, token_index at, const struct scope **scope)
{
    const struct unit *unit = scanner->unit;
    if (unit_is(unit, at, "extern") && unit_token(unit, at + 1)->kind == TOKEN_STRING &&
        unit_is(unit, at + 2, "{")) {
        struct scope *linkage = ARENA_NEW(scanner->arena, struct scope, 1);
        *linkage = **scope;
        linkage->has_c_linkage = unit_is(unit, at + 1, "\"C\"");
        *scope = linkage;
        return at + 2;
    }
    if (!unit_is_cxx_word(scanner->unit, at + unit_is(unit, at, "inline"), "namespace"))
        return 0;
    const struct scope *inner = *scope;
    bool is_inline = false;
    for (; at < unit->end && !unit_in(unit, at, "{ = ;") && !scanner->is_too_deep; at++) {
        if (unit_skip_attribute(unit, at) > at) {
            at = unit_skip_attribute(unit, at) - 1;
        } else if (unit_is(unit, at, "inline")) {
            is_inline = true;
        } else if (unit_is_name(unit, at) && !unit_is(unit, at, "namespace")) {
            if (unit_is(unit, at + 1, "="))
                return 0;
            inner = enter_namespace(scanner, inner, unit_join(unit, at, at), is_inline);
            is_inline = false;
        }
    }
    if (!unit_is(unit, at, "{"))
        return 0;
    *scope = inner == *scope ? enter_namespace(scanner, inner, "", is_inline) : inner;
    return at;
}

static struct type_name *add_type(struct scanner *scanner, const struct scope *scope,
                                  token_index name)
{
    struct unit *unit = scanner->unit;
    const char *path =
        arena_printf(scanner->arena, "%s%s", scope->path, unit_join(unit, name, name));
    struct type_name *type;
    HASH_FIND_STR(unit->types, path, type);
    if (type)
        return type;
    type = ARENA_NEW(scanner->arena, struct type_name, 1);
    *type = (struct type_name){.path = path, .scope = scope, .name = name};
    HASH_ADD_KEYPTR(hh, unit->types, path, strlen(path), type);
    return type;
}

const struct type_name *scan_find_type(const struct unit *unit, const struct scope *scope,
                                       const char *name)
{
    const struct type_name *type = NULL;
    const bool is_absolute = starts_with(name, "::");
    for (; scope && !type; scope = scope->parent) {
        const char *path =
            is_absolute ? name + 2 : arena_printf(unit->arena, "%s%s", scope->path, name);
        HASH_FIND_STR(unit->types, path, type);
    }
    return type;
}

static token_index statement_end(const struct unit *unit, token_index at, token_index limit)
{
    while (at < limit - 1 && !unit_is(unit, at, ";"))
        at = unit_skip(unit, at);
    return at < limit ? at : limit - 1;
}

/* Notes the class that a declaration defines. Returns its opening brace, or 0, and its name. */
static token_index scan_class(struct scanner *scanner, const struct scope *scope, token_index at,
                              token_index last, token_index *ret_name)
{
    const struct unit *unit = scanner->unit;
    while (unit_in(unit, at, "typedef static const __extension__"))
        at++;
    *ret_name = 0;
    if (!unit_in(unit, at, "struct union") && !unit_is_cxx_word(scanner->unit, at, "class"))
        return 0;
    for (at++; unit_skip_attribute(unit, at) > at;)
        at = unit_skip_attribute(unit, at);
    const token_index name = unit_is_name(unit, at) ? at++ : 0;
    if (!unit_in(unit, at, "{ : final"))
        return 0;
    while (at < last && !unit_is(unit, at, "{"))
        at = unit_skip(unit, at);
    if (name && at < last)
        add_type(scanner, scope, name)->members = at;
    *ret_name = name;
    return at < last ? at : 0;
}

static void scan_typedef(struct scanner *scanner, const struct scope *scope, token_index first,
                         token_index last)
{
    const struct unit *unit = scanner->unit;
    token_index class_name;
    const token_index members = scan_class(scanner, scope, first, last, &class_name);
    /* The new name is the first declarator's, which ends where its own brackets begin. */
    token_index name = 0;
    token_index end = members ? unit_skip(unit, members) : first + 1;
    for (bool has_name = false; end < last && !unit_is(unit, end, ",");) {
        const token_index angles = unit_is(unit, end, "<") ? unit_skip_angles(unit, end) : 0;
        if (angles || unit_skip_attribute(unit, end) > end) {
            end = angles ? angles : unit_skip_attribute(unit, end);
            continue;
        }
        if (!has_name && unit_is(unit, end, "(") && unit_in(unit, end + 1, "* &"))
            name = unit_skip(unit, end) - 2;
        else if (!has_name && unit_is_name(unit, end))
            name = end;
        has_name |= unit_in(unit, end, "( [") && !unit_in(unit, end - 1, "decltype __typeof__");
        end = unit_skip(unit, end);
    }
    if (!unit_is_name(unit, name))
        return;
    struct type_name *type = add_type(scanner, scope, name);
    if (type->first || type->members)
        return;
    if (members && !class_name) {
        type->members = members;
    } else {
        type->first = first;
        type->last = end - 1;
    }
}

static void scan_using(struct scanner *scanner, const struct scope *scope, token_index first,
                       token_index last)
{
    struct unit *unit = scanner->unit;
    if (unit_is_name(unit, first + 1) && unit_is(unit, first + 2, "=")) {
        struct type_name *type = add_type(scanner, scope, first + 1);
        type->first = first + 3;
        type->last = last - 1;
    } else if (unit_is(unit, first + 1, "namespace")) {
        const char *name =
            arena_printf(scanner->arena, "%s::", unit_join(unit, first + 2, last - 1));
        const struct scope *used = scan_find_namespace(scanner->unit, scope, name);
        if (used)
            PUSH(scanner->arena, unit->used_paths, (struct used_path){used->path, scope});
    } else {
        const token_index name = first + 1 + unit_is(unit, first + 1, "::");
        PUSH(scanner->arena, unit->used_paths,
             (struct used_path){unit_join(unit, name, last - 1), scope});
        add_type(scanner, scope, last - 1);
    }
}

static void scan_namespace_alias(struct scanner *scanner, const struct scope *scope,
                                 token_index first, token_index last)
{
    const struct unit *unit = scanner->unit;
    const struct scope *meant = scan_find_namespace(
        unit, scope, arena_printf(scanner->arena, "%s::", unit_join(unit, first + 3, last - 1)));
    if (meant)
        remember_namespace(scanner,
                           arena_printf(scanner->arena, "%s%s::", scope->path,
                                        unit_join(unit, first + 1, first + 1)),
                           meant);
}

static void place_function(struct scanner *scanner, struct function *function,
                           const char *qualifier)
{
    const struct scope *named = *qualifier
                                    ? scan_find_namespace(scanner->unit, function->scope, qualifier)
                                    : function->scope;
    function->is_qualified = *qualifier;
    function->is_member = !named;
    function->scope = named ? named : function->scope;
    function->is_internal |= named && named->is_internal;
    PUSH(scanner->arena, scanner->unit->functions, function);
}

/* Returns the declaration's last token. */
static token_index scan_declaration(struct scanner *scanner, const struct scope *scope,
                                    token_index first, token_index limit)
{
    struct unit *unit = scanner->unit;
    const token_index keyword = first + unit_is(unit, first, "__extension__");
    if (unit_in(unit, keyword, "; typedef static_assert _Static_assert") ||
        unit_is_cxx_word(scanner->unit, keyword, "using namespace")) {
        const token_index last = statement_end(unit, first, limit);
        if (unit_is(unit, keyword, "typedef"))
            scan_typedef(scanner, scope, keyword, last);
        else if (unit_is(unit, keyword, "using"))
            scan_using(scanner, scope, keyword, last);
        else if (unit_is(unit, keyword, "namespace"))
            scan_namespace_alias(scanner, scope, keyword, last);
        return last;
    }
    struct declaration declaration = declaration_parse(unit, scope, first, limit);
    token_index class_name;
    scan_class(scanner, scope, first, declaration.last, &class_name);
    FOR_EACH(found, declaration.functions)
        place_function(scanner, found->function, found->qualifier);
    const token_index last = declaration.last;
    const bool is_type_alone = unit_in(unit, last - 2, "struct union enum") ||
                               (unit_is(unit, last - 1, "}") &&
                                !unit_is(unit, unit->tokens.items[last - 1].partner - 1, "="));
    if (declaration.functions.count == 0 && !is_type_alone && last > first + 1)
        PUSH(scanner->arena, unit->variables, (struct extent){first, last});
    return last;
}

/* Places the pragmas in front of and inside the tokens from `first` to `last`. */
static void place_lines(struct scanner *scanner, const struct scope *scope, token_index first,
                        token_index last, struct function *function)
{
    struct unit *unit = scanner->unit;
    for (; scanner->next_line < unit->lines.count; scanner->next_line++) {
        struct line *line = &unit->lines.items[scanner->next_line];
        if (line->before > last)
            break;
        line->scope = scope;
        line->is_nested = line->before > first;
        if (function && line->before <= function->name_first)
            line->next_function = function;
        if (function && function->body && line->before > function->body) {
            line->enclosing = function;
            line->scope = function->scope;
        }
    }
}

bool scan_unit(struct unit *unit)
{
    struct scanner scanner = {.unit = unit, .arena = unit->arena};
    struct scope *global = ARENA_NEW(unit->arena, struct scope, 1);
    *global = (struct scope){NULL, "", "", "", "", .has_c_linkage = unit->is_c};
    remember_namespace(&scanner, "", global);

    struct block {
        const struct scope *scope;
        token_index end;
    } blocks[SCAN_NESTING_LIMIT + 1] = {{global, unit->end}};
    struct block *block = blocks;
    for (token_index at = 1, last; at <= unit->end && !scanner.is_too_deep; at = last + 1) {
        const struct scope *scope = block->scope;
        const struct scope *inner = scope;
        const size_t known_functions = unit->functions.count;
        if (at == block->end) {
            last = at;
            block -= block > blocks;
        } else if ((last = open_block(&scanner, at, &inner))) {
            scanner.is_too_deep |= block == &blocks[SCAN_NESTING_LIMIT];
            if (!scanner.is_too_deep)
                *++block = (struct block){inner, unit_skip(unit, last) - 1};
        } else {
            last = scan_declaration(&scanner, scope, at, block->end);
        }
        place_lines(&scanner, scope, at, last,
                    unit->functions.count > known_functions ? unit->functions.items[known_functions]
                                                            : NULL);
    }

    return !scanner.is_too_deep;
}

void scan_release(struct unit *unit)
{
    HASH_CLEAR(hh, unit->namespaces);
    HASH_CLEAR(hh, unit->types);
}
