#include "directives/report.h"

#include "directives/signature.h"
#include "directives/targets.h"
#include "directives/variants.h"

static const char *why_not_bound(const struct program *program,
                                 const struct application *application,
                                 const struct clause_group *group, const struct choice *choice)
{
    struct arena *arena = program->arena;
    const struct target *target = &program->target;
    if (target->vendor == VENDOR_HOST)
        return "the host ignores 'bind'";
    bool matches = group->device_types.count == 0;
    FOR_EACH(type, group->device_types)
        matches |= selection_specificity(arena, *type, target) != NO_MATCH;
    if (!matches)
        return arena_printf(arena, "its device types do not include %s", target->arch);
    const struct bind chosen = choice->selection.bind;
    if (application == choice->application && chosen.name == group->bind.name)
        return "";
    return choice->application->is_from_request && chosen.name && application != choice->application
               ? "a later binding of the request replaces it"
               : "a more specific device_type applies";
}

static void add_bind_clauses(const struct program *program, const struct routine *routine,
                             const struct choice *choice, struct lowered_routine *lowered)
{
    struct arena *arena = program->arena;
    FOR_EACH(application, routine->applications) {
        FOR_EACH(group, application->directive.groups) {
            if (!group->bind.name)
                continue;
            const char *clause = bind_text(arena, group->bind);
            if (group->device_types.count > 0)
                clause = arena_printf(arena, "device_type(%s) %s",
                                      string_join(arena, &group->device_types, ", "), clause);
            const struct candidate candidate = {group->bind.name, application->place, clause, 0,
                                                why_not_bound(program, application, group, choice)};
            /* Declarations repeat their directives, and sources their headers. */
            bool is_repeated = false;
            FOR_EACH(known, lowered->candidates)
                is_repeated |= *candidate.loss && equals(known->clause, clause);
            if (!is_repeated)
                PUSH(arena, lowered->candidates, candidate);
        }
    }
}

static struct lowered_routine describe(const struct program *program, const struct routine *routine)
{
    const struct choice choice = routine_choose(program, routine, &program->target);
    struct function *function = choice.application->function;
    const struct binding *binding = routine->symbol ? routine->symbol->binding : NULL;
    const struct variant *chosen = routine->chosen;
    const bool is_left_out = routine->nohost && program->target.vendor == VENDOR_HOST;
    struct lowered_routine lowered = {
        routine->name,
        function ? signature_text(function) : "",
        chosen ? chosen->application.place : choice.application->place,
        level_name(choice.selection.level),
        binding  ? binding->last->name
        : chosen ? chosen->name
                 : "",
        is_left_out                               ? "nohost"
        : chosen                                  ? chosen->match->selector.text
        : routine->variants.count > 0 && !binding ? "no matching variant"
                                                  : choice.selection.clause,
        is_left_out};
    add_bind_clauses(program, routine, &choice, &lowered);
    FOR_EACH(each, routine->variants) {
        const struct variant *variant = *each;
        PUSH(program->arena, lowered.candidates,
             (struct candidate){variant->name, variant->application.place,
                                variant->match->selector.text, variant->score,
                                variant->loss ? variant->loss : ""});
    }
    return lowered;
}

static bool is_listed(const report *routines, const struct lowered_routine *routine)
{
    FOR_EACH(listed, *routines)
        if (listed->place.line == routine->place.line &&
            equals(listed->place.file, routine->place.file) &&
            equals(listed->name, routine->name) && equals(listed->signature, routine->signature) &&
            equals(listed->target, routine->target))
            return true;
    return false;
}

report report_routines(const struct program *program)
{
    report routines = {0};
    FOR_EACH(each, program->routines) {
        if ((*each)->applications.count + (*each)->variants.count == 0)
            continue;
        const struct lowered_routine lowered = describe(program, *each);
        /* Each source has its own copy of a header's static routine. */
        const struct symbol *symbol = (*each)->symbol;
        if (!symbol || !symbol->declarations.items[0]->is_internal || program->units.count == 1 ||
            !is_listed(&routines, &lowered))
            PUSH(program->arena, routines, lowered);
    }
    return routines;
}
