#include "directives/lower.h"

#include "directives/bodies.h"
#include "directives/builtins.h"
#include "directives/dialect.h"
#include "directives/forwarder.h"
#include "directives/reach.h"
#include "directives/scan.h"

struct lowering_state {
    struct program program;
    binding_list bindings;
};

/* Returns NULL after logging an error. */
static struct unit *read_unit(struct program *program, const struct lower_source *source,
                              const char *text)
{
    struct unit *unit = ARENA_NEW(program->arena, struct unit, 1);
    *unit = (struct unit){.arena = program->arena,
                          .name = source->name,
                          .text = text,
                          .vendor_header = source->preprocessed.vendor_header,
                          .is_c = source->is_c};
    const token_index unmatched = unit_tokenize(unit);
    if (unmatched) {
        program_error(program, unit_token(unit, unmatched)->place, "this '%s' is not matched",
                      unit_join(unit, unmatched, unmatched));
        return NULL;
    }
    if (scan_unit(unit))
        return unit;
    HASH_CLEAR(hh, unit->types);
    program_error(program, (struct place){source->name, 0}, "namespaces may nest %d deep at most",
                  SCAN_NESTING_LIMIT);
    return NULL;
}

static void add_source(const struct lowering *lowering, const struct lower_source *source)
{
    struct program *program = &lowering->state->program;
    struct unit *unit = read_unit(program, source, source->preprocessed.text);
    if (!unit)
        return;
    string_list named = routines_named_in(unit);
    FOR_EACH(binding, lowering->bindings)
        PUSH(program->arena, named, binding->routine);
    const char *declarations = builtins_declare(unit, &named);
    if (declarations && program->target.vendor != VENDOR_HOST) {
        HASH_CLEAR(hh, unit->types);
        unit = read_unit(program, source,
                         arena_printf(program->arena, "%s%s", declarations, unit->text));
    }
    if (unit)
        program_add_unit(program, unit);
}

static void check(const struct lowering *lowering)
{
    struct program *program = &lowering->state->program;
    FOR_EACH(source, lowering->sources)
        add_source(lowering, source);
    if (program->errors)
        return;
    FOR_EACH(unit, program->units)
        routines_collect(program, *unit);
    FOR_EACH(binding, lowering->bindings)
        routines_add_binding(program, binding);
    FOR_EACH(routine, program->routines)
        routines_check(program, *routine);
    if (program->errors)
        return;
    lowering->state->bindings = targets_resolve(program);
    reach_prune(program);
    bodies_check(program);
}

static void rewrite_for_gpu(struct program *program, const binding_list *bindings)
{
    /* NVRTC has an option for this. */
    if (program->target.vendor == VENDOR_AMD)
        FOR_EACH(unit, program->units)
            text_puts(&(*unit)->prologue, "#pragma clang force_cuda_host_device begin\n");
    builtins_separate(program);
    FOR_EACH(unit, program->units)
        if ((*unit)->is_c)
            dialect_c_for_gpu(program, *unit);
    for (size_t i = 0; i < bindings->count; i++)
        forwarder_add(program, &bindings->items[i], i + 1);
}

static void report_routines(struct lowering *lowering)
{
    const struct program *program = &lowering->state->program;
    const struct binding *next_bound = lowering->state->bindings.items;
    FOR_EACH(routine, program->routines) {
        const struct choice choice = routine_choose(program, *routine, &program->target);
        const bool is_absent = (*routine)->nohost && program->target.vendor == VENDOR_HOST;
        const bool is_bound = choice.selection.bind.name && next_bound;
        PUSH(lowering->arena, lowering->routines,
             (struct lowered_routine){(*routine)->name, choice.application->place,
                                      level_name(choice.selection.level),
                                      is_bound ? (next_bound++)->name : "",
                                      is_absent ? "nohost" : choice.selection.clause});
    }
}

bool lower(struct lowering *lowering)
{
    lowering->state = ARENA_NEW(lowering->arena, struct lowering_state, 1);
    struct program *program = &lowering->state->program;
    *program = (struct program){.arena = lowering->arena,
                                .target = lowering->target,
                                .is_relocatable = lowering->is_relocatable,
                                .log = lowering->log};
    check(lowering);
    if (program->errors)
        return false;
    if (program->target.vendor != VENDOR_HOST)
        rewrite_for_gpu(program, &lowering->state->bindings);
    else
        FOR_EACH(unit, program->units)
            dialect_cuda_for_host(*unit);
    for (size_t i = 0; i < program->units.count; i++)
        lowering->sources.items[i].lowered = unit_write(program->units.items[i]);
    report_routines(lowering);
    return program->errors == 0;
}

void lower_explain_failure(struct lowering *lowering, const char *compiler_log)
{
    const binding_list *bindings = &lowering->state->bindings;
    for (size_t i = 0; i < bindings->count; i++)
        if (strstr(compiler_log, forwarder_mark(lowering->arena, i + 1)))
            targets_report_mismatch(&lowering->state->program, &bindings->items[i]);
}

void lower_release(struct lowering *lowering)
{
    if (lowering->state)
        program_release(&lowering->state->program);
}
