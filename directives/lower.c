#include "directives/lower.h"

#include "directives/bodies.h"
#include "directives/builtins.h"
#include "directives/dialect.h"
#include "directives/explain.h"
#include "directives/forwarder.h"
#include "directives/prefetch.h"
#include "directives/reach.h"
#include "directives/scan.h"
#include "directives/signature.h"
#include "directives/survey.h"
#include "directives/variants.h"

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
                          .is_c = source->is_c,
                          .is_for_host = program->target.vendor == VENDOR_HOST};
    if ((program->role == PROGRAM_IS_WHOLE && !openmp_read(program, unit)) ||
        !program_scan_unit(program, unit))
        return NULL;
    openmp_place(program, unit);
    variants_find_definitions(unit);
    return unit;
}

/* A directive for a built-in function holds in every source, so each must declare it. */
static void declare_builtin_routines(const struct lowering *lowering, struct program *program,
                                     struct unit **units)
{
    const size_t count = lowering->sources.count;
    string_list named = {0};
    FOR_EACH(binding, lowering->bindings)
        PUSH(program->arena, named, binding->routine);
    for (size_t i = 0; i < count; i++)
        routines_list_names(units[i], &named);
    const char **declarations = ARENA_NEW(program->arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        declarations[i] = builtins_declare(units, count, units[i], &named);
    for (size_t i = 0; i < count; i++) {
        if (!declarations[i])
            continue;
        scan_release(units[i]);
        const struct lower_source *source = &lowering->sources.items[i];
        units[i] = read_unit(
            program, source,
            arena_printf(program->arena, "%s%s", declarations[i], source->preprocessed.text));
    }
}

static bool read_program(const struct lowering *lowering, struct text *log, struct program *ret)
{
    *ret = (struct program){.arena = lowering->arena,
                            .role = lowering->extension ? PROGRAM_SERVES_GCC : PROGRAM_IS_WHOLE,
                            .target = lowering->target,
                            .is_relocatable = lowering->is_relocatable,
                            .log = log};
    struct unit **units = ARENA_NEW(ret->arena, struct unit *, lowering->sources.count);
    for (size_t i = 0; i < lowering->sources.count; i++)
        units[i] = read_unit(ret, &lowering->sources.items[i],
                             lowering->sources.items[i].preprocessed.text);
    if (ret->errors == 0 && ret->target.vendor != VENDOR_HOST && !lowering->extension)
        declare_builtin_routines(lowering, ret, units);
    for (size_t i = 0; i < lowering->sources.count; i++)
        if (units[i])
            program_add_unit(ret, units[i]);
    return ret->errors == 0;
}

static void collect_routines(const struct lowering *lowering, struct program *program)
{
    if (!variants_prepare(program))
        return;
    FOR_EACH(unit, program->units)
        routines_collect(program, *unit);
    FOR_EACH(binding, lowering->bindings)
        routines_add_binding(program, binding);
    FOR_EACH(routine, program->routines)
        routines_check(program, *routine);
    variants_choose(program);
}

static void adapt_for_gpu(struct program *program)
{
    builtins_separate(program);
    FOR_EACH(unit, program->units) {
        if ((*unit)->is_c)
            dialect_c_for_gpu(*unit);
        dialect_everything_on_gpu(program, *unit);
        FOR_EACH(function, (*unit)->functions)
            if ((*function)->is_kernel && (*unit)->tokens.items[(*function)->name_last].spelling)
                program_error(program, function_place(*function),
                              "the kernel '%s' cannot keep its name, which is a C++ keyword or "
                              "also that of a math function",
                              (*function)->name);
    }
}

static void adapt_for_host(struct program *program, string_list *own_builtins)
{
    builtins_separate_on_host(program, own_builtins);
    FOR_EACH(unit, program->units)
        dialect_cuda_for_host(*unit);
}

static bool enlist_doubtful_bindings(struct program *program)
{
    bool has_doubt = false;
    FOR_EACH(routine, program->routines) {
        const struct bind bind = routine_choose(program, *routine, &program->target).selection.bind;
        string_list names = {0};
        PUSH(program->arena, names, unqualified((*routine)->name));
        PUSH(program->arena, names, targets_function_name(program->arena, bind));
        has_doubt |= bind.name && survey_enlist(program, &names);
    }
    return has_doubt;
}

/* Spends `draft` on the survey, and reads the program again with the answers. */
static bool start_over_with_survey(const struct lowering *lowering, struct program *draft,
                                   struct program *ret)
{
    reach_prune(draft);
    adapt_for_gpu(draft);
    if (!read_program(lowering, lowering->log, ret))
        return false;
    FOR_EACH(unit, ret->units) {
        const size_t i = (size_t)(unit - ret->units.items);
        struct unit *surveyed = draft->units.items[i];
        if (!survey_prepare(surveyed))
            continue;
        struct lower_source source = lowering->sources.items[i];
        source.lowered = unit_write(surveyed);
        size_t size;
        const char *output = lowering->compile_survey(lowering->context, &source, &size);
        if (!output)
            return false;
        if (!survey_read(surveyed, output, size, *unit))
            program_error(ret, (struct place){source.name, 0},
                          "cannot tell the types of the bound routines");
    }
    collect_routines(lowering, ret);
    return ret->errors == 0;
}

static bool find_routines(const struct lowering *lowering, struct program *ret)
{
    /* What a draft says is kept only if there is no need to start over. */
    struct text draft_log = {.arena = lowering->arena};
    if (read_program(lowering, &draft_log, ret))
        collect_routines(lowering, ret);
    if (ret->errors || ret->target.vendor == VENDOR_HOST || !enlist_doubtful_bindings(ret)) {
        text_puts(lowering->log, text_string(&draft_log));
        ret->log = lowering->log;
        return ret->errors == 0;
    }
    struct program draft = *ret;
    const bool succeeded = start_over_with_survey(lowering, &draft, ret);
    program_release(&draft);
    return succeeded;
}

bool lower(struct lowering *lowering)
{
    lowering->state = ARENA_NEW(lowering->arena, struct lowering_state, 1);
    struct program *program = &lowering->state->program;
    if (!find_routines(lowering, program))
        return false;
    const binding_list bindings = lowering->state->bindings = targets_resolve(program);
    reach_prune(program);
    bodies_check(program);
    FOR_EACH(unit, program->units)
        if (program->role == PROGRAM_IS_WHOLE)
            prefetch_lower(program, *unit);
    if (program->errors)
        return false;

    if (program->target.vendor != VENDOR_HOST)
        adapt_for_gpu(program);
    else
        adapt_for_host(program, &lowering->own_builtins);
    for (size_t i = 0; i < bindings.count; i++)
        forwarder_add(program, &bindings.items[i], i + 1);
    if (lowering->extension)
        lowering->extension->add_code(lowering->extension, program);

    for (size_t i = 0; i < program->units.count; i++)
        lowering->sources.items[i].lowered = unit_write(program->units.items[i]);
    lowering->routines = report_routines(program);
    return program->errors == 0;
}

void lower_explain_failure(struct lowering *lowering, const char *compiler_log)
{
    explain_failure(&lowering->state->program, &lowering->state->bindings, compiler_log);
}

void lower_release(struct lowering *lowering)
{
    if (lowering->state)
        program_release(&lowering->state->program);
}
