#include "directives/bodies.h"

#include "directives/reach.h"
#include "directives/routines.h"

/* The first directive for the routine in this unit, or NULL. */
static const struct application *first_directive(const struct routine *routine,
                                                 const struct unit *unit)
{
    FOR_EACH(application, routine->applications)
        if (!application->is_from_request && application->function->unit == unit)
            return application;
    return NULL;
}

static void check_order(struct program *program, const struct routine *routine,
                        const struct unit *unit, token_index at, const char *what)
{
    const struct application *directive = first_directive(routine, unit);
    const struct place place = unit_token(unit, at)->place;
    if (directive && directive->position > at)
        program_error(program, directive->place,
                      "the directive for '%s' must come before its %s at %s:%u", routine->name,
                      what, place.file, place.line);
}

/* The routine that a name calls. Among overloads that cannot be told, so there is none. */
static const struct routine *callee_at(struct program *program, const struct function *caller,
                                       token_index at)
{
    const struct unit *unit = caller->unit;
    const struct name *name = program_name_at(program, unit, at);
    if (!name || !name->has_routine)
        return NULL;
    token_index first = at;
    while (unit_is(unit, first - 1, "::"))
        first -= unit_is_name(unit, first - 2) && !unit_is(unit, first - 2, "return") ? 2 : 1;
    if (!unit_is_call(unit, first, at))
        return NULL;
    const function_list found =
        program_look_up(program, unit, caller->scope, unit_join(unit, first, at), false);
    FOR_EACH(function, found)
        if ((*function)->symbol != found.items[0]->symbol)
            return NULL;
    const struct routine *callee = found.count > 0 ? routine_of(found.items[0]) : NULL;
    return callee && callee->has_directive ? callee : NULL;
}

static const char *level_problem(struct program *program, const struct routine *caller,
                                 const struct routine *callee, const device_list *devices)
{
    FOR_EACH(device, *devices) {
        const enum level called = routine_choose(program, callee, device).selection.level;
        const enum level calling =
            caller ? routine_choose(program, caller, device).selection.level : LEVEL_SEQ;
        if (called > calling)
            return arena_printf(
                program->arena, "is %sa %s routine, so it may not call the %s routine",
                caller ? "" : "implicitly ", level_name(calling), level_name(called));
    }
    return NULL;
}

static const char *call_problem(struct program *program, const struct function *function,
                                const struct routine *callee)
{
    const struct routine *caller = routine_of(function);
    if (caller && !caller->has_directive)
        caller = NULL;
    const bool is_compiled_for_host = program->target.vendor == VENDOR_HOST &&
                                      !function->unit->tokens.items[function->body].dropped;
    if (callee->nohost && (caller ? !caller->nohost : is_compiled_for_host))
        return "has no 'nohost' clause, so it may not call the nohost routine";
    if (!caller && !reach_is_implicit_routine(program, function))
        return NULL;
    const char *problem = level_problem(program, caller, callee, &callee->devices);
    return problem || !caller ? problem : level_problem(program, caller, callee, &caller->devices);
}

static void check_body(struct program *program, const struct function *function)
{
    const struct unit *unit = function->unit;
    const struct routine *routine = routine_of(function);
    if (routine && !function->block)
        check_order(program, routine, unit, function->name_first, "definition");
    for (token_index at = function->body, class_end = 0; at < function->last; at++) {
        const struct place place = unit_token(unit, at)->place;
        /* In a local class it can only be a member function. */
        if (unit_is(unit, at, "{") && at >= class_end &&
            unit_is_cxx_word(unit, at - 2, "struct class union"))
            class_end = unit_skip(unit, at);
        if (routine && routine->has_directive && at >= class_end && unit_is(unit, at, "static"))
            program_error(program, place,
                          "the routine '%s' may not have a static variable; move it to file scope",
                          routine->name);
        const struct routine *callee = callee_at(program, function, at);
        if (!callee)
            continue;
        const struct application *directive = first_directive(callee, unit);
        const char *problem = call_problem(program, function, callee);
        if ((!problem && !(directive && directive->position > at)) ||
            unit_is_shadowed(function, unqualified(callee->name)))
            continue;
        check_order(program, callee, unit, at, "use");
        if (problem)
            program_error(program, place, "'%s' %s '%s'", function_full_name(function), problem,
                          callee->name);
    }
}

void bodies_check(struct program *program)
{
    if (program->routines.count == 0)
        return;
    reach_mark_device_code(program);
    FOR_EACH(unit, program->units)
        FOR_EACH(function, (*unit)->functions)
            if ((*function)->body && !(*function)->is_member)
                check_body(program, *function);
}
