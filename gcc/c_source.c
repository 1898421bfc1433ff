#include "gcc/c_source.h"

#include "directives/library.h"
#include "directives/scan.h"
#include "directives/signature.h"
#include "gcc/c_code.h"
#include "gcc/constructs.h"

/* Most of a C++ source, and of no use here: CUDA code has none of its types. */
#define STANDARD_LIBRARY_FOLDER "/include/c++/"

static bool is_for_us(const struct unit *unit, const struct line *line)
{
    const char *clauses = routines_clauses_of(unit->arena, line);
    return clauses && rewriting_is_needed_for(unit->arena, clauses);
}

/* The other directives tell which targets are routines. It is for GCC to judge them. */
static void collect(struct program *program, struct unit *unit)
{
    struct text *const log = program->log;
    struct text unheard = {.arena = program->arena};
    FOR_EACH(line, unit->lines) {
        const char *clauses = routines_clauses_of(program->arena, line);
        const unsigned errors = program->errors;
        line->dropped = false;
        if (!clauses)
            continue;
        program->log = is_for_us(unit, line) ? log : &unheard;
        routines_collect_one(program, unit, line, clauses);
        program->errors = program->log == log ? program->errors : errors;
    }
    program->log = log;
    FOR_EACH(routine, program->routines)
        routines_check(program, *routine);
}

static Offload__Routine *new_record(struct rewriting *rewriting, const struct routine *routine)
{
    struct program *program = &rewriting->program;
    struct selection *selections =
        ARENA_NEW(program->arena, struct selection, routine->devices.count);
    struct place place = routine->applications.items[0].place;
    for (size_t i = routine->devices.count; i-- > 0;) {
        const struct choice choice = routine_choose(program, routine, &routine->devices.items[i]);
        selections[i] = choice.selection;
        place = choice.selection.bind.name ? choice.application->place : place;
    }
    return record_new(program->arena, routine->name, place, &routine->devices, selections,
                      rewriting->vendors);
}

/* The declaration that a choice means, if this file has one; logs a mismatch. */
static struct function *find_declared(struct program *program, struct binding *binding)
{
    struct function *own = binding->declaration;
    struct sought sought;
    struct prototype unused;
    targets_parse(program->arena, binding->choice.selection.bind, &sought);
    const function_list candidates =
        targets_find(program, own->unit, binding->choice.application->scope, &sought);
    struct function *match = targets_match(candidates, own);
    /* CUDA has more overloads of a math function than the host declares. */
    if (candidates.count == 0 || sought.parameters ||
        (!match && !candidates.items[0]->body &&
         library_find_builtin(candidates.items[0]->name, strlen(candidates.items[0]->name),
                              &unused)))
        return NULL;
    binding->candidate = match ? match : candidates.items[0];
    bool has_doubt = !signature_is_certain(own);
    FOR_EACH(each, candidates) {
        has_doubt |= (*each)->is_template || !signature_is_certain(*each);
        binding->candidate = !match && (*each)->is_template ? *each : binding->candidate;
    }
    if (has_doubt || signature_is_spelt_alike(program->arena, signature_text(own),
                                              signature_text(binding->candidate)))
        return binding->candidate;
    targets_report_mismatch(program, binding);
    return NULL;
}

/* As for any function that device code calls. */
static void make_implicit_routine(const struct function *target)
{
    const struct function *first = target->symbol->declarations.items[0];
    if (!target->is_template && !routine_of(target) && symbol_definition(target->symbol, NULL) &&
        !first->shares_declaration)
        c_code_add_directive(first);
}

static anchored_targets find_targets(struct rewriting *rewriting, const struct routine *routine,
                                     Offload__Routine *record)
{
    struct program *program = &rewriting->program;
    const unsigned errors = program->errors;
    anchored_targets targets = {0};
    for (size_t i = 0; i < record->n_choices && program->errors == errors; i++) {
        Offload__Choice *choice = record->choices[i];
        if (!*choice->target)
            continue;
        const struct target device = record_device(program->arena, choice);
        struct binding binding = targets_binding_on(program, routine, &device);
        record->scope = (char *)binding.choice.application->scope->path;
        struct function *declared = find_declared(program, &binding);
        choice->symbol = choice->target;
        if (!declared || declared->symbol == routine->symbol)
            continue;
        make_implicit_routine(declared);
        choice->is_checked = true;
        if (!choice->is_symbol)
            choice->cuda_name = arena_printf(program->arena, "::%s", function_full_name(declared));
        PUSH(program->arena, targets, (struct anchored_target){i, declared});
    }
    return targets;
}

static void describe(struct function *function, Offload__Routine *record)
{
    struct arena *arena = function->unit->arena;
    record->signature = (char *)signature_text(function);
    const layout_list layouts = signature_layouts(function);
    record->layouts = ARENA_NEW(arena, Offload__Layout *, layouts.count);
    FOR_EACH(each, layouts) {
        Offload__Layout *layout = record->layouts[record->n_layouts++] =
            ARENA_NEW(arena, Offload__Layout, 1);
        offload__layout__init(layout);
        layout->name = (char *)each->name;
        layout->hash = each->hash;
    }
    record->n_values = signature_list_parameters(function).count + 1;
    record->values = ARENA_NEW(arena, Offload__Value *, record->n_values);
    for (size_t i = 0; i < record->n_values; i++)
        record->values[i] = record_new_value(arena);
}

static void add_bound_routine(struct rewriting *rewriting, const struct routine *routine,
                              Offload__Routine *record)
{
    struct arena *arena = rewriting->program.arena;
    struct function *function =
        targets_binding_on(&rewriting->program, routine, &rewriting->program.target).declaration;
    struct function *definition = symbol_definition(routine->symbol, NULL);
    const anchored_targets targets = find_targets(rewriting, routine, record);
    describe(function, record);
    record->lacks_device_body = definition && !routine->nohost &&
                                record_is_bound_everywhere(arena, record, rewriting->vendors) &&
                                c_code_can_hide_body(definition);
    record->anchor = (char *)rewriting_anchor(rewriting, message_pack(arena, &record->base));
    if (routine->nohost)
        record->absent_host_symbol = arena_printf(arena, "%s_host", record->anchor);
    c_code_add_anchor(function, record, &targets);
    if (record->lacks_device_body)
        c_code_hide_body(definition, record);
    if (definition)
        c_code_shield(definition);
    struct prototype unused;
    if (function->has_c_linkage &&
        (library_find_builtin(function->name, strlen(function->name), &unused) ||
         library_is_other_builtin(function->name)))
        PUSH(arena, rewriting->options, arena_printf(arena, "-fno-builtin-%s", function->name));
    PUSH(arena, rewriting->routines, record);
}

static void rewrite(struct rewriting *rewriting, struct unit *unit)
{
    struct program *program = &rewriting->program;
    collect(program, unit);
    if (program->errors == 0)
        targets_resolve(program);
    if (program->errors > 0)
        return;
    FOR_EACH(each, program->routines) {
        Offload__Routine *record = new_record(rewriting, *each);
        FOR_EACH(application, (*each)->applications)
            if (is_for_us(unit, application->line))
                application->line->spelling = arena_printf(
                    program->arena, "#pragma acc routine%s",
                    rewriting_clauses(program->arena, &application->directive, record->level));
        if ((*each)->symbol && record_is_bound_anywhere(program->arena, record, EVERY_VENDOR))
            add_bound_routine(rewriting, *each, record);
    }
    rewriting->output = c_code_write(unit);
    /* About `noipa` on inline functions, and what comments and macros would have excused. */
    string_split(
        program->arena,
        "-Wno-attributes -Wimplicit-fallthrough=0 -Wno-misleading-indentation -Wno-address "
        "-Wno-logical-op -Wno-duplicated-branches -Wno-int-in-bool-context "
        "-Wno-tautological-compare",
        " ", &rewriting->options);
    /* Only the assembler is to know that a hidden body has two names. */
    if (rewriting->routines.count > 0)
        PUSH(program->arena, rewriting->options, "-fno-lto");
}

static bool rewrite_construct(struct rewriting *rewriting, struct line *line)
{
    struct arena *arena = rewriting->program.arena;
    const char *pragma =
        line->token.kind == TOKEN_PRAGMA ? token_pragma_text(arena, &line->token) : "";
    const char *chosen =
        starts_with(pragma, "acc ")
            ? constructs_rewrite(rewriting, line->token.place, pragma + strlen("acc "))
            : NULL;
    if (chosen)
        line->spelling = arena_printf(arena, "#pragma acc %s", chosen);
    return chosen != NULL;
}

void c_source_rewrite(struct rewriting *rewriting, bool is_c)
{
    struct arena *arena = rewriting->program.arena;
    struct unit *unit = ARENA_NEW(arena, struct unit, 1);
    *unit = (struct unit){.arena = arena,
                          .name = rewriting->name,
                          .text = rewriting->text,
                          .vendor_header = "",
                          .is_c = is_c,
                          .hidden_folder = STANDARD_LIBRARY_FOLDER};
    struct text unheard = {.arena = arena};
    /* GCC says better what is wrong with the brackets. */
    if (!program_scan_unit(&(struct program){.arena = arena, .log = &unheard}, unit))
        return;
    program_add_unit(&rewriting->program, unit);
    bool is_needed = false;
    FOR_EACH(line, unit->lines)
        is_needed |= is_for_us(unit, line) || rewrite_construct(rewriting, line);
    if (is_needed)
        rewrite(rewriting, unit);
    program_release(&rewriting->program);
}

/* Each such label is followed by a directive such as `.quad`, and the routine's symbol. */
void c_source_read_assembly(const struct rewriting *rewriting, const char *assembly)
{
    struct arena *arena = rewriting->program.arena;
    FOR_EACH(routine, rewriting->routines) {
        const char *label =
            *(*routine)->absent_host_symbol
                ? strstr(assembly, arena_printf(arena, "\n%s:\n", (*routine)->absent_host_symbol))
                : NULL;
        const char *line = label ? strchr(label + 1, '\n') + 1 : "";
        string_list words = {0};
        string_split(arena, arena_copy(arena, line, strcspn(line, "\n")), " \t", &words);
        (*routine)->absent_host_symbol = words.count > 1 ? (char *)words.items[1] : "";
    }
}
