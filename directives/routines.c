#include "directives/routines.h"

#include <strings.h>

#include "directives/signature.h"
#include "directives/variants.h"

/* The first two words of a pragma, and the rest. */
struct pragma {
    struct token family;
    struct token word;
    const char *rest;
};

static struct pragma split_pragma(struct arena *arena, const struct line *line)
{
    const char *text =
        line->token.kind == TOKEN_PRAGMA ? token_pragma_text(arena, &line->token) : "";
    struct lexer lexer = lexer_start(arena, text, "");
    struct pragma pragma;
    pragma.family = lexer_next(&lexer);
    pragma.word = lexer_next(&lexer);
    pragma.rest = lexer.at;
    return pragma;
}

const char *routines_text_after(struct arena *arena, const struct line *line, const char *word)
{
    const struct pragma pragma = split_pragma(arena, line);
    return token_is(&pragma.family, "acc") && token_is(&pragma.word, word) ? pragma.rest : NULL;
}

const char *routines_clauses_of(struct arena *arena, const struct line *line)
{
    return routines_text_after(arena, line, "routine");
}

void routines_list_names(const struct unit *unit, string_list *names)
{
    FOR_EACH(line, unit->lines) {
        const char *clauses = routines_clauses_of(unit->arena, line);
        struct routine_directive directive;
        if (clauses && !clauses_parse_routine(unit->arena, clauses, &directive) &&
            (directive.name || line->next_function))
            PUSH(unit->arena, *names,
                 directive.name ? directive.name : function_full_name(line->next_function));
    }
    FOR_EACH(function, unit->functions)
        if ((*function)->block)
            PUSH(unit->arena, *names, function_full_name(*function));
    FOR_EACH(directive, unit->openmp)
        if ((*directive)->kind == OPENMP_VARIANT && (*directive)->line->next_function)
            PUSH(unit->arena, *names, function_full_name((*directive)->line->next_function));
}

struct routine *routine_of(const struct function *function)
{
    return function && function->symbol ? function->symbol->routine : NULL;
}

struct routine *routines_find_or_add(struct program *program, const char *name,
                                     struct function *function)
{
    struct routine *routine = routine_of(function);
    if (!routine) {
        routine = ARENA_NEW(program->arena, struct routine, 1);
        routine->name = name;
        PUSH(program->arena, program->routines, routine);
    }
    if (function) {
        routine->symbol = function->symbol;
        function->symbol->routine = routine;
        program_name(program, function->name, strlen(function->name))->has_routine = true;
    }
    return routine;
}

static void apply(struct program *program, const char *name, struct application application)
{
    struct routine *routine = routines_find_or_add(program, name, application.function);
    routine->has_directive |= !application.is_from_request;
    routine->nohost |= application.directive.nohost;
    selection_add_devices(program->arena, &application.directive, &routine->devices);
    PUSH(program->arena, routine->applications, application);
}

/* Returns the one function among those declared before `position`, or says why there is none. */
static struct function *only_function(struct program *program, function_list found,
                                      token_index position, struct place place, const char *name)
{
    struct function *only = NULL;
    FOR_EACH(each, found) {
        if ((*each)->name_first >= position)
            continue;
        if (only && only->symbol != (*each)->symbol) {
            program_error(program, place,
                          "'%s' is overloaded, as %s and %s; put a directive without a name in "
                          "front of the one that is meant",
                          name, signature_text(only), signature_text(*each));
            return NULL;
        }
        only = only ? only : *each;
    }
    if (!only)
        program_error(program, place, "no free function '%s' is declared before this directive",
                      name);
    return only;
}

/* The name of the member, local function or lambda that a nested directive precedes, or NULL. */
static const char *nested_function_name(const struct unit *unit, token_index at)
{
    for (; at < unit->end && !unit_in(unit, at, "; { }"); at = unit_skip(unit, at)) {
        if (unit_is(unit, at, "=") && unit_is(unit, at + 1, "["))
            return unit_join(unit, at - 1, at - 1);
        if (unit_is(unit, at, "operator"))
            return "operator";
        if (unit_is(unit, at, "=") || unit_in(unit, at, "for if while switch return do"))
            break;
        if (unit_is_name(unit, at) && unit_is(unit, at + 1, "(") &&
            unit_skip_attribute(unit, at) == at)
            return unit_join(unit, at, at);
    }
    return NULL;
}

/* Every function is compiled for the device anyway, so a level alone asks for nothing. */
static void apply_to_other_function(struct program *program, const char *name,
                                    struct application application)
{
    bool needs_lowering = application.directive.nohost;
    FOR_EACH(group, application.directive.groups)
        needs_lowering |= group->bind.name != NULL;
    application.function = NULL;
    if (needs_lowering)
        program_error(program, application.place,
                      "'bind' and 'nohost' are supported on free functions at namespace scope "
                      "only, and '%s' is not one",
                      name);
    else
        apply(program, name, application);
}

void routines_collect_one(struct program *program, struct unit *unit, struct line *line,
                          const char *clauses)
{
    struct application application = {
        .line = line, .place = line->token.place, .scope = line->scope, .position = line->before};
    const char *problem = clauses_parse_routine(program->arena, clauses, &application.directive);
    if (problem || (problem = selection_check(program->arena, &application.directive))) {
        program_error(program, application.place, "%s", problem);
        return;
    }
    const char *name = application.directive.name;
    struct function *function = line->next_function;
    if (name) {
        function = only_function(program, program_look_up(program, unit, line->scope, name, false),
                                 line->before, application.place, name);
    } else if (!function && line->is_nested && (name = nested_function_name(unit, line->before))) {
        apply_to_other_function(program, name, application);
    } else if (!function || function->shares_declaration) {
        program_error(program, application.place,
                      "a routine directive without a name must be followed by the declaration or "
                      "definition of one function");
        return;
    }
    if (!function)
        return;
    application.function = function;
    if (function->is_kernel) {
        program_error(program, application.place, "'%s' is a kernel, which cannot be a routine",
                      function->name);
    } else if (function->is_member) {
        apply_to_other_function(program, function_full_name(function), application);
    } else {
        program_group(program, program_name(program, function->name, strlen(function->name)));
        apply(program, function_full_name(function), application);
    }
}

/* Running a loop in order is one of the schedules that the directive allows a lone thread. */
static void collect_loop(struct program *program, const struct unit *unit, const struct line *line,
                         const char *clauses)
{
    const struct place place = line->token.place;
    enum level level;
    const char *problem = clauses_parse_loop(program->arena, clauses, &level);
    const struct routine *routine = routine_of(line->enclosing);
    const enum level allowed =
        routine && routine->has_directive
            ? routine_choose(program, routine, &program->target).selection.level
            : LEVEL_GANG;
    if (problem)
        program_error(program, place, "%s", problem);
    else if (!unit_is(unit, line->before, "for"))
        program_error(program, place, "a loop directive must be followed by a for loop");
    else if (level > allowed && !strstr(clauses, "type"))
        program_error(program, place, "a %s loop may not be inside a %s routine", level_name(level),
                      level_name(allowed));
    else if (level != LEVEL_SEQ)
        program_warning(program, place,
                        "this loop runs sequentially in each thread that reaches it");
}

static void collect_openmp(struct program *program, struct line *line, const struct pragma *pragma)
{
    /* Ignoring either of these would call the wrong function. */
    if (program->role == PROGRAM_SERVES_GCC && token_in(&pragma->word, "declare begin") &&
        strstr(pragma->rest, "variant")) {
        program_error(program, line->token.place, "OpenMP's 'declare variant' is not supported");
    } else if (program->role == PROGRAM_IS_WHOLE && token_is(&pragma->word, "dispatch") &&
               strstr(pragma->rest, "novariants")) {
        program_error(program, line->token.place,
                      "'novariants' is not supported: a variant holds for every call");
    } else if (program->target.vendor != VENDOR_HOST) {
        program_warning(program, line->token.place, "OpenMP directives have no effect on a GPU");
        line->dropped = true;
    }
}

void routines_collect(struct program *program, struct unit *unit)
{
    FOR_EACH(line, unit->lines) {
        const struct pragma pragma = split_pragma(program->arena, line);
        if (token_is(&pragma.family, "omp") && !line->dropped)
            collect_openmp(program, line, &pragma);
        if (pragma.family.length != 3 || strncasecmp(pragma.family.start, "acc", 3) != 0)
            continue;
        line->dropped = true;
        if (program->role == PROGRAM_SERVES_GCC)
            continue;
        if (!token_is(&pragma.family, "acc"))
            program_error(program, line->token.place, "in C and C++, directives are in lower case");
        else if (token_is(&pragma.word, "routine"))
            routines_collect_one(program, unit, line, pragma.rest);
        else if (token_is(&pragma.word, "loop"))
            collect_loop(program, unit, line, pragma.rest);
        else if (!token_is(&pragma.word, "cache"))
            program_error(program, line->token.place,
                          "'#pragma acc %s' is not supported: device source may hold routine, loop "
                          "and cache directives",
                          token_text(program->arena, &pragma.word));
    }
}

void routines_add_binding(struct program *program, const struct requested_binding *binding)
{
    const struct place place = {
        arena_printf(program->arena, "binding %s=%s", binding->routine, binding->target), 0};
    struct application application = {.is_from_request = true};
    struct selection unused;
    const char *problem = clauses_parse_binding(program->arena, binding->routine, binding->target,
                                                binding->device_types, &application.directive);
    if (problem || (problem = selection_for(program->arena, &application.directive,
                                            &program->target, &unused))) {
        program_error(program, place, "%s", problem);
        return;
    }
    const char *name = application.directive.name;
    bool is_found = false;
    FOR_EACH(unit, program->units) {
        const function_list found = program_look_up(program, *unit, NULL, name, false);
        is_found |= found.count > 0;
        if (found.count == 0 ||
            !(application.function = only_function(program, found, (*unit)->end,
                                                   function_place(found.items[0]), name)))
            continue;
        application.place = function_place(application.function);
        application.scope = application.function->scope;
        apply(program, function_full_name(application.function), application);
    }
    if (!is_found)
        program_error(program, place, "the sources declare no free function '%s'", name);
}

static struct selection select_checked(const struct program *program,
                                       const struct application *application,
                                       const struct target *device)
{
    struct selection selection = {.clause = ""};
    selection_for(program->arena, &application->directive, device, &selection);
    return selection;
}

struct choice routine_choose(const struct program *program, const struct routine *routine,
                             const struct target *device)
{
    struct choice choice = {{LEVEL_SEQ, {0}, "seq"}, routine->applications.items};
    FOR_EACH(application, routine->applications) {
        const struct selection selection = select_checked(program, application, device);
        /* The request's bindings come last, and a later one replaces an earlier one. */
        const bool decides = application->is_from_request
                                 ? selection.bind.name != NULL
                                 : !choice.selection.bind.name &&
                                       (selection.bind.name || application == choice.application);
        if (selection.level)
            choice.selection.level = selection.level;
        if (!decides)
            continue;
        choice.selection.bind = selection.bind;
        choice.selection.clause = selection.clause;
        choice.application = application;
    }
    const struct variant *chosen = routine->chosen;
    if (chosen && !chosen->definition && device == &program->target) {
        choice.selection.bind = (struct bind){chosen->name, false};
        choice.selection.clause = chosen->match->selector.text;
        choice.application = &chosen->application;
    } else if (!choice.application) {
        choice.application = &routine->variants.items[0]->application;
    }
    return choice;
}

bool routine_is_forwarded(const struct program *program, const struct routine *routine)
{
    return routine && routine_choose(program, routine, &program->target).selection.bind.name;
}

static const char *disagreement(const struct program *program, const struct routine *routine,
                                const struct application *a, const struct application *b)
{
    if (a->directive.nohost != b->directive.nohost)
        return "only one has 'nohost'";
    FOR_EACH(device, routine->devices) {
        const struct selection one = select_checked(program, a, device);
        const struct selection other = select_checked(program, b, device);
        if (one.level != other.level)
            return arena_printf(program->arena, "%s gets '%s' there and '%s' here", device->arch,
                                level_name(one.level), level_name(other.level));
        /* In C, a name and its symbol are one. */
        if (one.bind.name && other.bind.name &&
            (!equals(one.bind.name, other.bind.name) ||
             (one.bind.is_symbol != other.bind.is_symbol && !b->function->has_c_linkage)))
            return arena_printf(program->arena, "%s gets %s there and %s here", device->arch,
                                bind_text(program->arena, one.bind),
                                bind_text(program->arena, other.bind));
    }
    return NULL;
}

void routines_report_disagreement(struct program *program, const char *name, struct place earlier,
                                  struct place later, const char *problem)
{
    program_error(program, later, "this directive for '%s' disagrees with the one at %s:%u: %s",
                  name, earlier.file, earlier.line, problem);
}

void routines_check(struct program *program, const struct routine *routine)
{
    /* Directives that agree add only targets, so the first and those that bind a further device
     * speak for all. */
    VECTOR(const struct application *) deciding = {0};
    bool *is_bound = ARENA_NEW(program->arena, bool, routine->devices.count);
    FOR_EACH(later, routine->applications) {
        if (later->is_from_request)
            continue;
        FOR_EACH(earlier, deciding) {
            const char *problem = disagreement(program, routine, *earlier, later);
            if (problem) {
                routines_report_disagreement(program, routine->name, (*earlier)->place,
                                             later->place, problem);
                return;
            }
        }
        bool decides = deciding.count == 0;
        for (size_t i = 0; i < routine->devices.count && routine->applications.count > 1; i++)
            if (!is_bound[i] &&
                select_checked(program, later, &routine->devices.items[i]).bind.name)
                decides = is_bound[i] = true;
        if (decides)
            PUSH(program->arena, deciding, later);
    }
}
