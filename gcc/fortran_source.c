#include "gcc/fortran_source.h"

#include <ctype.h>

#include "gcc/constructs.h"
#include "gcc/fortran_dump.h"

enum { FIRST_WITH_NOINLINE = 13 };

/* What happens before GCC sets the device's code aside cannot be undone at the link. */
#define OPTIONS_FOR_ANY                                                                       \
    "-fno-lto -fno-early-inlining -fno-partial-inlining -fno-ipa-pure-const -fno-ipa-modref " \
    "-fno-ipa-vrp "                                                                           \
    "-fkeep-static-functions"
#define OPTIONS_FOR_DEFINITIONS \
    "-fno-ipa-cp -fno-ipa-bit-cp -fno-ipa-sra -fno-ipa-icf -fno-ipa-reference"

/* The clauses as C would have them. */
static const char *normalize(struct arena *arena, const char *clauses)
{
    char *copy = arena_strdup(arena, clauses);
    bool is_in_string = false;
    for (char *c = copy; *c; c++) {
        is_in_string ^= *c == '\'' || *c == '"';
        *c = (char)(*c == '\'' ? '"' : is_in_string ? *c : tolower((unsigned char)*c));
    }
    return copy;
}

/* The procedure or interface body that a directive in `scope` names, if this file has it. */
static const struct fortran_scope *find_named(const struct fortran_source *source,
                                              const struct fortran_scope *scope, const char *name)
{
    if (scope->kind == SCOPE_PROCEDURE && equals(scope->name, name))
        return scope;
    for (;; scope = scope->parent) {
        FOR_EACH(each, source->scopes.all)
            if ((*each)->kind == SCOPE_PROCEDURE && equals((*each)->name, name) &&
                fortran_scope_host(*each) == scope)
                return *each;
        if (!scope)
            return NULL;
    }
}

static void shield(struct fortran_source *source, const struct fortran_scope *definition)
{
    struct arena *arena = source->text.arena;
    string_list *options = &source->rewriting.options;
    bool is_first = true;
    FOR_EACH(routine, source->routines)
        is_first &= !routine->record->is_shielded;
    if (is_first)
        string_split(arena,
                     source->gcc_version < FIRST_WITH_NOINLINE ? OPTIONS_FOR_DEFINITIONS
                         " -fno-inline"
                                                               : OPTIONS_FOR_DEFINITIONS,
                     " ", options);
    if (source->gcc_version >= FIRST_WITH_NOINLINE)
        source->text.lines.items[definition->preamble_last->last_line].after = fortran_text_format(
            &source->text,
            arena_printf(arena, "!GCC$ attributes noinline :: %s", definition->name));
}

static void add_routine(struct fortran_source *source, struct fortran_routine routine)
{
    struct arena *arena = source->text.arena;
    const struct fortran_scope *procedure = routine.procedure;
    const bool is_definition = procedure && !fortran_scope_is_interface_body(procedure);
    const struct fortran_scope *host = fortran_scope_is_interface_body(routine.scope)
                                           ? fortran_scope_host(routine.scope)
                                           : routine.scope;
    if (is_definition)
        shield(source, procedure);
    routine.record->is_fortran = true;
    routine.record->is_shielded = is_definition;
    routine.record->needs_no_anchor = !is_definition && host->kind == SCOPE_MODULE;
    PUSH(arena, source->routines, routine);
    PUSH(arena, source->rewriting.routines, routine.record);
}

static void replace_directive(const struct fortran_source *source,
                              const struct fortran_statement *statement, const char *directive)
{
    const char *lines =
        fortran_text_format(&source->text, arena_printf(source->text.arena, "!$acc %s", directive));
    for (size_t i = statement->first_line; i <= statement->last_line; i++)
        source->text.lines.items[i].replacement = i == statement->first_line ? lines : "";
}

/* Returns NULL, or what is wrong with it. */
static const char *rewrite_routine(struct fortran_source *source,
                                   const struct fortran_statement *statement, const char *clauses)
{
    struct arena *arena = source->text.arena;
    struct routine_directive directive;
    const char *problem = clauses_parse_routine(arena, clauses, &directive);
    if (problem || (problem = selection_check(arena, &directive)))
        return problem;
    const struct fortran_scope *scope =
        source->scopes.of_statement[statement - source->text.statements.items];
    while (scope && scope->kind == SCOPE_INTERFACE_BLOCK)
        scope = scope->parent;
    if (!scope || (!directive.name && scope->kind != SCOPE_PROCEDURE))
        return "a routine directive belongs in the specification part of its procedure or "
               "interface body, unless it has a name";
    const char *name = directive.name ? directive.name : scope->name;
    device_list devices = {0};
    selection_add_devices(arena, &directive, &devices);
    struct selection *selections = ARENA_NEW(arena, struct selection, devices.count);
    for (size_t i = 0; i < devices.count; i++)
        selection_for(arena, &directive, &devices.items[i], &selections[i]);
    struct fortran_line *lines = source->text.lines.items;
    const struct fortran_routine routine = {
        record_new(arena, name, lines[statement->first_line].place, &devices, selections,
                   source->rewriting.vendors),
        scope, find_named(source, scope, name), directive.nohost};
    replace_directive(source, statement,
                      arena_printf(arena, "routine%s",
                                   rewriting_clauses(arena, &directive, routine.record->level)));
    if (!record_is_bound_anywhere(arena, routine.record, EVERY_VENDOR))
        return NULL;
    if (routine.procedure && routine.procedure->has_no_symbol)
        return "'bind' belongs with the procedure's own body, not with this interface";
    add_routine(source, routine);
    return NULL;
}

static const char *external_symbol(const struct fortran_source *source, const char *name)
{
    return arena_printf(source->text.arena, "%s%s", name,
                        strchr(name, '_') ? source->underscored_suffix : source->external_suffix);
}

static const char *anchor_unit(const struct fortran_source *source, const char *name)
{
    return fortran_text_format(
        &source->text,
        arena_printf(
            source->text.arena,
            "subroutine %s()\n!$acc routine seq nohost\ninterface\nsubroutine " RECORD_LINK_GUARD
            "()\n!$acc routine seq\n"
            "end subroutine\nend interface\ncall " RECORD_LINK_GUARD "()\nend subroutine",
            name));
}

static void add_probe(struct fortran_source *source)
{
    FOR_EACH(routine, source->routines) {
        routine->twin =
            arena_printf(source->text.arena, "accd_twin_%td", routine - source->routines.items);
        if (routine->procedure && fortran_scope_is_interface_body(routine->procedure))
            routine->twin_host = fortran_scope_add_twin(&source->text, &source->scopes,
                                                        routine->procedure, routine->twin);
    }
    source->probe = fortran_text_write(&source->text);
}

/* Returns whether it is one that GCC would reject. */
static bool rewrite_directive(struct fortran_source *source,
                              const struct fortran_statement *statement)
{
    struct program *program = &source->rewriting.program;
    const struct place place = source->text.lines.items[statement->first_line].place;
    const char *text = normalize(program->arena, statement->text);
    if (!fortran_accept(&text, "routine")) {
        const char *chosen = constructs_rewrite(&source->rewriting, place, text);
        if (chosen)
            replace_directive(source, statement, chosen);
        return chosen != NULL;
    }
    if (!rewriting_is_needed_for(program->arena, text))
        return false;
    const char *problem = rewrite_routine(source, statement, text);
    if (problem)
        program_error(program, place, "%s", problem);
    return true;
}

void fortran_source_rewrite(struct fortran_source *source)
{
    struct rewriting *rewriting = &source->rewriting;
    struct arena *arena = source->text.arena;
    fortran_text_read(&source->text, rewriting->text, rewriting->name);
    source->scopes = fortran_scopes_find(&source->text);
    bool is_needed = false;
    FOR_EACH(statement, source->text.statements)
        is_needed |= statement->is_directive && rewrite_directive(source, statement);
    if (is_needed)
        rewriting->output = fortran_text_write(&source->text);
    if (source->routines.count == 0)
        return;
    const char *anchor =
        rewriting_anchor(rewriting, blob_of(rewriting->output, strlen(rewriting->output)));
    rewriting->output = arena_printf(arena, "%s%s", rewriting->output, anchor_unit(source, anchor));
    FOR_EACH(routine, source->routines)
        routine->record->anchor = (char *)external_symbol(source, anchor);
    string_split(arena, OPTIONS_FOR_ANY, " ", &rewriting->options);
    add_probe(source);
}

/* An interface body has none, so it stands for its host's. */
static const struct fortran_space *space_of(const struct fortran_dump *dump,
                                            const struct fortran_scope *scope)
{
    const struct fortran_space *parent =
        fortran_scope_host(scope) ? space_of(dump, fortran_scope_host(scope)) : NULL;
    return fortran_scope_is_interface_body(scope) ? parent
                                                  : fortran_dump_space(dump, parent, scope->name);
}

static const char *symbol_of(const struct fortran_source *source,
                             const struct fortran_symbol *symbol)
{
    struct arena *arena = source->text.arena;
    const char *used = strstr(symbol->attributes, "USE-ASSOC(");
    const char *module = used ? used + strlen("USE-ASSOC(") : symbol->space->name;
    if (symbol->label && *symbol->label)
        return symbol->label;
    if (fortran_symbol_is(symbol, "INTERNAL-PROC"))
        return arena_printf(arena, "%s.", symbol->name);
    if (fortran_symbol_is(symbol, "MODULE-PROC") && !fortran_symbol_is(symbol, "EXTERNAL"))
        return arena_printf(arena, "__%.*s_MOD_%s", (int)strcspn(module, ".)"), module,
                            symbol->name);
    return external_symbol(source, symbol->name);
}

static const struct fortran_symbol *find_procedure(const struct fortran_space *space,
                                                   const char *name)
{
    const struct fortran_symbol *symbol = fortran_dump_look_up(space, name);

    return symbol && fortran_symbol_is(symbol, "PROCEDURE") &&
                   !fortran_symbol_is(symbol, "INTRINSIC-PROC") &&
                   !fortran_symbol_is(symbol, "DUMMY")
               ? symbol
               : NULL;
}

static void find_targets(struct fortran_source *source, const struct fortran_space *space,
                         Offload__Routine *record)
{
    for (size_t i = 0; i < record->n_choices; i++) {
        Offload__Choice *choice = record->choices[i];
        const struct fortran_symbol *target =
            choice->is_symbol ? NULL : find_procedure(space, choice->target);
        if (target && target->is_generic && target->arguments.count == 0) {
            record_refuse(&source->rewriting.program, record, choice,
                          "that is a generic name; name the specific procedure");
            return;
        }
        if (*choice->target)
            choice->symbol = (char *)(choice->is_symbol ? choice->target
                                      : target          ? symbol_of(source, target)
                                                        : external_symbol(source, choice->target));
        if (target)
            choice->cuda_name = (char *)(target->label ? target->label : target->name);
        choice->cuda_name_is_symbol = target && target->label;
    }
}

static void complete(struct fortran_source *source, const struct fortran_dump *dump,
                     const struct fortran_routine *routine)
{
    Offload__Routine *record = routine->record;
    const struct fortran_space *space = space_of(dump, routine->scope);
    const struct fortran_space *own =
        routine->twin_host
            ? fortran_dump_space(dump, space_of(dump, routine->twin_host), routine->twin)
        : routine->procedure ? space_of(dump, routine->procedure)
                             : NULL;
    const struct fortran_symbol *symbol =
        find_procedure(record->is_shielded ? own : space, record->name);
    if (!symbol) {
        program_error(&source->rewriting.program, record_place(record),
                      "'%s' cannot be bound: it is intrinsic, a dummy procedure, or has an ENTRY",
                      record->name);
        return;
    }
    record->symbol = (char *)symbol_of(source, symbol);
    if (routine->nohost && !ends_with(record->symbol, "."))
        record->absent_host_symbol = record->symbol;
    record->obstacle = "its signature cannot be checked without an explicit interface in this file";
    if (own)
        fortran_dump_describe(dump->arena, own, fortran_symbol_is(symbol, "BIND(C)"), record);
    for (size_t i = 0; i < record->n_values && source->packs_derived_types; i++)
        if (record->values[i]->is_derived)
            record->obstacle =
                "with -fpack-derived, its derived types are not laid out as CUDA's classes are";
    /* What an interface body uses shows in its twin. */
    find_targets(source, routine->twin_host && own ? own : space, record);
}

void fortran_source_read_dump(struct fortran_source *source, const char *text)
{
    const struct fortran_dump dump = fortran_dump_read(source->text.arena, text);
    FOR_EACH(routine, source->routines)
        complete(source, &dump, routine);
}
