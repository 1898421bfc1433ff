#include "directives/program.h"

#include "directives/library.h"
#include "directives/scan.h"
#include "directives/signature.h"

enum { MESSAGE_LIMIT = 50 };

bool program_scan_unit(struct program *program, struct unit *unit)
{
    const token_index unmatched = unit_tokenize(unit);
    if (unmatched) {
        program_error(program, unit_token(unit, unmatched)->place, "this '%s' is not matched",
                      unit_join(unit, unmatched, unmatched));
        return false;
    }
    if (scan_unit(unit))
        return true;
    scan_release(unit);
    program_error(program, (struct place){unit->name, 0}, "namespaces may nest %d deep at most",
                  SCAN_NESTING_LIMIT);
    return false;
}

void program_add_unit(struct program *program, struct unit *unit)
{
    PUSH(program->arena, program->units, unit);
    FOR_EACH(each, unit->functions) {
        struct function *function = *each;
        /* The templates in accd's <math.h> belong with the vendor's own overloads, and like members
         * are never looked up. */
        function->is_member |=
            function->is_template && library_is_shipped(function_place(function).file);
        if (function->is_member)
            continue;
        struct name *name = program_name(program, function->name, strlen(function->name));
        if (!name) {
            name = ARENA_NEW(program->arena, struct name, 1);
            HASH_ADD_KEYPTR(hh, program->names, function->name, strlen(function->name), name);
        }
        PUSH(program->arena, name->functions, function);
    }
}

void program_release(struct program *program)
{
    HASH_CLEAR(hh, program->names);
    FOR_EACH(unit, program->units)
        scan_release(*unit);
}

static void report(struct program *program, struct place place, const char *severity,
                   const char *format, va_list arguments)
{
    if (program->errors > MESSAGE_LIMIT)
        return;
    text_printf(program->log, place.line ? "%s:%u" : "%s", place.file, place.line);
    text_printf(program->log, ": %s: ", severity);
    text_vprintf(program->log, format, arguments);
    text_puts(program->log, "\n");
}

void program_error(struct program *program, struct place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    program->errors++;
    report(program, place, "error", format, arguments);
    va_end(arguments);
}

void program_warning(struct program *program, struct place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(program, place, "warning", format, arguments);
    va_end(arguments);
}

struct name *program_name(const struct program *program, const char *text, size_t length)
{
    struct name *name;
    HASH_FIND(hh, program->names, text, length, name);
    return name;
}

struct name *program_name_at(const struct program *program, const struct unit *unit, token_index at)
{
    const struct token *token = unit_token(unit, at);
    return token->kind == TOKEN_NAME ? program_name(program, token->start, token->length) : NULL;
}

bool program_is_same_overload(struct function *a, struct function *b)
{
    if (!equals(a->scope->path, b->scope->path) || a->is_template != b->is_template)
        return false;
    /* Templates that differ only in their heads are told apart where one body is to be dropped. */
    return a->is_template && a->has_namesake_in_block
               ? equals(signature_of_template(a), signature_of_template(b))
               : signature_has_same_parameters(a, b);
}

bool program_hides_library(const struct function *own, const struct function *library)
{
    return own->unit->is_for_host && own->is_internal && !library->is_internal &&
           function_place(library).is_in_system_header && !function_place(own).is_in_system_header;
}

/* A later declaration inherits the linkage of the first. */
static struct symbol *find_in_same_unit(const struct name *name, struct function *function)
{
    for (struct function **earlier = name->functions.items; *earlier != function; earlier++) {
        if ((*earlier)->unit != function->unit || program_hides_library(function, *earlier) ||
            !(function->unit->is_c || program_is_same_overload(*earlier, function) ||
              (function->has_c_linkage && (*earlier)->has_c_linkage && !function->is_internal)))
            continue;
        function->has_c_linkage = (*earlier)->has_c_linkage;
        function->is_internal = (*earlier)->is_internal;
        return (*earlier)->symbol;
    }
    return NULL;
}

static struct symbol *find_in_other_unit(const struct name *name, struct function *function)
{
    for (struct function **earlier = name->functions.items; *earlier != function; earlier++)
        if ((*earlier)->unit != function->unit && !(*earlier)->is_internal &&
            (*earlier)->has_c_linkage == function->has_c_linkage &&
            (function->has_c_linkage || program_is_same_overload(*earlier, function)))
            return (*earlier)->symbol;
    return NULL;
}

void program_group(struct program *program, struct name *name)
{
    if (name->is_grouped)
        return;
    name->is_grouped = true;
    FOR_EACH(each, name->functions) {
        struct function *function = *each;
        function->symbol = find_in_same_unit(name, function);
        if (!function->symbol && !function->is_internal)
            function->symbol = find_in_other_unit(name, function);
        if (!function->symbol)
            function->symbol = ARENA_NEW(program->arena, struct symbol, 1);
        PUSH(program->arena, function->symbol->declarations, function);
    }
}

const char *unqualified(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

struct search {
    struct arena *arena;
    const struct name *name;
    const struct unit *unit;
    bool from_other_units;
    function_list found;
};

static void search_path(struct search *search, const char *path)
{
    FOR_EACH(each, search->name->functions) {
        const struct function *function = *each;
        const bool is_visible =
            function->unit == search->unit || (search->from_other_units && !function->is_internal);
        if (is_visible &&
            (equals(function->scope->path, path) || equals(function->scope->full_path, path)))
            PUSH(search->arena, search->found, *each);
    }
}

/* What `using` brings into a scope is taken to be declared there. */
static void search_scope(struct search *search, const struct scope *scope, const char *qualifier,
                         const char *name)
{
    search_path(search, arena_printf(search->arena, "%s%s", scope->path, qualifier));
    FOR_EACH(used, search->unit->used_paths) {
        const char *used_name = unqualified(used->path);
        if ((!*used_name || (!*qualifier && equals(used_name, name))) && used_name > used->path &&
            equals(used->scope->path, scope->path))
            search_path(search, arena_printf(search->arena, "%.*s%s", (int)(used_name - used->path),
                                             used->path, qualifier));
    }
}

function_list program_look_up(struct program *program, const struct unit *unit,
                              const struct scope *scope, const char *written, bool from_other_units)
{
    struct arena *arena = program->arena;
    const char *last = unqualified(written);
    struct name *name = program_name(program, last, strlen(last));
    struct search search = {arena, name, unit, from_other_units, {0}};
    if (!name)
        return search.found;
    program_group(program, name);
    /* The namespace may be an alias, or known only to another unit. */
    const char *qualifier = arena_copy(arena, written, (size_t)(last - written));
    const struct scope *named =
        *qualifier && scope ? scan_find_namespace(unit, scope, qualifier) : NULL;
    if (named) {
        search_scope(&search, named, "", last);
        return search.found;
    }
    const bool is_absolute = starts_with(qualifier, "::");
    for (; !is_absolute && scope && *scope->path && search.found.count == 0; scope = scope->parent)
        search_scope(&search, scope, qualifier, last);
    if (search.found.count == 0)
        search_scope(&search, &(struct scope){.path = ""}, qualifier + (is_absolute ? 2 : 0), last);
    return search.found;
}

struct place function_place(const struct function *function)
{
    return unit_token(function->unit, function->name_first)->place;
}

const char *function_full_name(const struct function *function)
{
    if (function->is_member)
        return unit_join(function->unit, function->name_first, function->name_last);
    return arena_printf(function->unit->arena, "%s%s", function->scope->path, function->name);
}

struct function *symbol_definition(const struct symbol *symbol, const struct unit *unit)
{
    struct function *definition = NULL;
    FOR_EACH(each, symbol->declarations)
        if ((*each)->body && !(*each)->is_superseded && (!definition || (*each)->unit == unit))
            definition = *each;
    return definition;
}
