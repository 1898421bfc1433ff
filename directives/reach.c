#include "directives/reach.h"

#include "directives/routines.h"

enum mark {
    USED_BY_DROPPED_CODE = 1 << 0,
    NEEDED = 1 << 1,
    CALLED_ON_DEVICE = 1 << 2,
};

struct walk {
    struct program *program;
    enum mark mark;
    VECTOR(struct name *) pending;
};

static struct name *name_of(const struct program *program, const struct function *function)
{
    return program_name(program, function->name, strlen(function->name));
}

static void mark_mentions(struct walk *walk, const struct unit *unit, token_index first,
                          token_index last)
{
    for (token_index at = first; at <= last; at++) {
        struct name *name = program_name_at(walk->program, unit, at);
        if (!name || name->marks & walk->mark ||
            (walk->mark == CALLED_ON_DEVICE && !unit_in(unit, at + 1, "( <")))
            continue;
        name->marks |= walk->mark;
        PUSH(walk->program->arena, walk->pending, name);
    }
}

static void mark_uses(struct walk *walk, const struct function *function)
{
    mark_mentions(walk, function->unit, function->parameters, function->last);
}

static bool is_replaced(const struct program *program, const struct function *function)
{
    const struct routine *routine = routine_of(function);
    if (function->is_superseded || routine_is_forwarded(program, routine))
        return true;
    if (program->target.vendor == VENDOR_HOST)
        return function->is_kernel || (routine && routine->nohost);
    return !routine && equals(function->name, "main") && !function->is_kernel &&
           !function->is_member && !*function->scope->full_path;
}

static void finish_walk(struct walk *walk)
{
    while (walk->pending.count > 0) {
        const struct name *name = walk->pending.items[--walk->pending.count];
        FOR_EACH(function, name->functions)
            if (!is_replaced(walk->program, *function))
                mark_uses(walk, *function);
    }
}

static bool is_device_only(const struct function *function)
{
    return function->is_kernel || (function->is_marked_device && !function->is_marked_host);
}

/* Whether a function goes unless something that stays mentions it. */
static bool is_optional(const struct program *program, const struct function *function)
{
    const struct routine *routine = routine_of(function);
    const bool is_wanted =
        routine && (routine_is_forwarded(program, routine) ||
                    (routine->applications.count > 0 && !function->is_for_other_device));
    if (function->is_member || is_wanted || starts_with(function->name, "operator") ||
        is_one_of(function->name, "begin end get") || /* called without being named */
        (function->symbol && function->symbol->is_bind_target))
        return false;
    if (function->is_for_other_device && !function->is_kernel)
        return true;
    const bool serves_dropped_code = name_of(program, function)->marks & USED_BY_DROPPED_CODE;
    if (program->target.vendor == VENDOR_HOST)
        return is_device_only(function) || (serves_dropped_code && function->is_internal);
    const bool may_be_linked_to =
        program->is_relocatable && !function->is_internal && !function->is_inline;
    return serves_dropped_code && !may_be_linked_to && !function->is_kernel &&
           !function->is_marked_device;
}

static void mark_needed(struct walk *walk, const struct unit *unit)
{
    /* Classes and initialisers, which lie between the functions, always stay. */
    token_index next = 1;
    FOR_EACH(each, unit->functions) {
        const struct function *function = *each;
        mark_mentions(walk, unit, next, function->first - 1);
        if (!is_replaced(walk->program, function) && !is_optional(walk->program, function))
            mark_uses(walk, function);
        next = function->last + 1;
    }
    mark_mentions(walk, unit, next, unit->end - 1);
}

static void prune_function(struct program *program, struct function *function)
{
    const bool is_on_host = program->target.vendor == VENDOR_HOST;
    /* A bound routine is needed for its forwarder, which then drops the body. */
    const struct routine *routine = routine_of(function);
    const bool is_absent = is_on_host ? function->is_kernel || (routine && routine->nohost)
                                      : !routine && is_replaced(program, function);
    if (!is_absent && !is_optional(program, function))
        return;
    if (is_on_host && function->is_kernel && function->body && !function->is_superseded)
        program_warning(program, function_place(function),
                        "the kernel '%s' is left out of a host module", function->name);
    /* Its types may be unknown on this target, so not even a declaration stays unless it must. */
    const bool is_mentioned = !function->is_member && name_of(program, function)->marks & NEEDED;
    function->is_pruned = function->is_kernel || (!is_mentioned && !function->shares_declaration);
    if (function->is_pruned)
        unit_drop(function->unit, function->first, function->last);
    else if (is_absent)
        unit_drop_body(function);
}

void reach_prune(struct program *program)
{
    struct walk walk = {program, USED_BY_DROPPED_CODE, {0}};
    bool has_work = false;
    FOR_EACH(unit, program->units) {
        FOR_EACH(function, (*unit)->functions) {
            if (is_replaced(program, *function) || (*function)->is_for_other_device)
                mark_mentions(&walk, *unit, (*function)->head_last + 1, (*function)->last);
            has_work |= is_replaced(program, *function) || is_optional(program, *function);
        }
    }
    if (!has_work)
        return;
    finish_walk(&walk);
    walk.mark = NEEDED;
    FOR_EACH(unit, program->units)
        mark_needed(&walk, *unit);
    finish_walk(&walk);
    FOR_EACH(unit, program->units)
        FOR_EACH(function, (*unit)->functions)
            prune_function(program, *function);
}

void reach_mark_device_code(struct program *program)
{
    struct walk walk = {program, CALLED_ON_DEVICE, {0}};
    FOR_EACH(unit, program->units)
        FOR_EACH(function, (*unit)->functions)
            if ((*function)->is_kernel ||
                (routine_of(*function) && routine_of(*function)->applications.count > 0 &&
                 !is_replaced(program, *function)))
                mark_uses(&walk, *function);
    finish_walk(&walk);
}

bool reach_is_implicit_routine(const struct program *program, const struct function *function)
{
    return !function->is_member && !function->is_kernel && !function->is_marked_device &&
           name_of(program, function)->marks & CALLED_ON_DEVICE;
}
