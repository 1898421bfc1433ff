#include "directives/targets.h"

#include <stdlib.h>

#include "directives/builtins.h"
#include "directives/library.h"
#include "directives/signature.h"

/* From libsupc++. */
extern char *demangle(const char *symbol, char *buffer, size_t *size,
                      int *status) __asm__("__cxa_demangle");

/* What a clause's argument says about its target. */
struct sought {
    const char *expression;
    const char *name; /* without template arguments */
    const char *parameters;
    bool needs_c_linkage;
};

/* "float ns::f<int>(float)" has the expression "::ns::f<int>" and the parameters "(float)". */
static bool parse_mangled(struct arena *arena, const char *symbol, struct sought *ret)
{
    char *demangled = demangle(symbol, NULL, NULL, &(int){0});
    const char *text = demangled ? arena_strdup(arena, demangled) : "";
    free(demangled);
    const char *start = text;
    const char *at = text;
    for (int depth = 0; *at && (*at != '(' || depth > 0); at++) {
        depth += (*at == '<') - (*at == '>');
        start = *at == ' ' && depth == 0 ? at + 1 : start;
    }
    ret->expression = arena_printf(arena, "::%.*s", (int)(at - start), start);
    ret->name = arena_copy(arena, ret->expression, strcspn(ret->expression, "<"));
    ret->parameters = at;
    return at > start && ends_with(at, ")");
}

static bool parse_sought(struct arena *arena, struct bind bind, struct sought *ret)
{
    *ret = (struct sought){bind.name, bind.name, NULL, bind.is_symbol};
    if (!bind.is_symbol || !starts_with(bind.name, "_Z"))
        return true;
    ret->needs_c_linkage = false;
    return parse_mangled(arena, bind.name, ret);
}

const char *targets_function_name(struct arena *arena, struct bind bind)
{
    struct sought sought;
    return bind.name && parse_sought(arena, bind, &sought) ? unqualified(sought.name) : "";
}

static function_list find_candidates(struct program *program, const struct application *application,
                                     const struct sought *sought)
{
    const struct unit *unit = application->function->unit;
    function_list named = {0};
    struct name *name = program_name(program, sought->name, strlen(sought->name));
    if (!sought->needs_c_linkage) {
        named = program_look_up(program, unit, application->scope, sought->name, true);
    } else if (name) {
        program_group(program, name);
        named = name->functions;
    }
    function_list candidates = {0};
    FOR_EACH(each, named) {
        const struct function *function = *each;
        const bool is_visible = function->unit == unit || !function->is_internal;
        const bool has_right_linkage = sought->needs_c_linkage ? function->has_c_linkage
                                       : sought->parameters    ? !function->has_c_linkage
                                                               : true;
        if (is_visible && has_right_linkage)
            PUSH(program->arena, candidates, *each);
    }
    return candidates;
}

/* The candidate with the routine's parameters, from its own unit if possible. */
static struct function *find_match(function_list candidates, struct function *routine)
{
    struct function *match = NULL;
    FOR_EACH(each, candidates) {
        struct function *candidate = *each;
        const bool is_local = candidate->unit == routine->unit;
        if (!candidate->is_template && (!match || (is_local && match->unit != routine->unit)) &&
            (signature_has_same_parameters(candidate, routine) ||
             (!is_local && signature_agrees_across_units(candidate, routine))))
            match = candidate;
    }
    return match;
}

PRINTF_LIKE(3)
static bool refuse(struct program *program, const struct binding *binding, const char *format, ...)
{
    struct text reason = {.arena = program->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&reason, format, arguments);
    va_end(arguments);
    program_error(program, binding->choice.application->place, "cannot bind '%s' to '%s'%s: %s",
                  binding->routine->name, binding->choice.selection.bind.name,
                  binding->choice.application->is_from_request ? ", as the request asks" : "",
                  reason.data);
    return false;
}

void targets_report_mismatch(struct program *program, const struct binding *binding)
{
    const char *type = signature_text(binding->declaration);
    struct prototype library;
    if (!binding->candidate && library_find_device_function(program->target.vendor, binding->name,
                                                            strlen(binding->name), &library)) {
        refuse(program, binding,
               "the routine's signature is %s, but the device library's is %s(%s)", type,
               library.result, library.parameters);
        return;
    }
    if (!binding->candidate) {
        refuse(program, binding,
               "the sources do not define it, and %s has no built-in or device library function of "
               "that name with the signature %s",
               program->target.arch, type);
        return;
    }
    const char *other = signature_text(binding->candidate);
    const struct place place = function_place(binding->candidate);
    if (binding->symbol_parameters && !strstr(type, binding->symbol_parameters))
        refuse(program, binding, "the routine's signature is %s, but the symbol is that of %s%s",
               type, binding->name, binding->symbol_parameters);
    else
        refuse(program, binding, "the routine's signature is %s, but the one at %s:%u is %s%s",
               type, place.file, place.line, other,
               equals(type, other) ? ", whose types are defined differently" : "");
}

static const char *obstacle_to_forwarding(struct function *function)
{
    if (function->is_template)
        return "it is a template; bind a plain function that the template calls";
    if (ends_with(signature_parameters(function), "...)"))
        return "it takes a variable number of arguments";
    if (signature_has_deduced_result(function))
        return "its result type is deduced from the body that binding replaces";
    if (function->shares_declaration)
        return "it needs a declaration of its own";
    return NULL;
}

/* Returns false if the clause is wrong whatever the compiler would say. */
static bool check_clause(struct program *program, struct binding *binding,
                         const struct target *device, struct sought *ret_sought,
                         function_list *ret_candidates)
{
    const char *obstacle = obstacle_to_forwarding(binding->declaration);
    if (obstacle)
        return refuse(program, binding, "%s", obstacle);
    if (!parse_sought(program->arena, binding->choice.selection.bind, ret_sought))
        return refuse(program, binding, "that is not the mangled name of a free function");
    *ret_candidates = find_candidates(program, binding->choice.application, ret_sought);
    const struct function *match = find_match(*ret_candidates, binding->declaration);
    const struct routine *target = routine_of(match);
    if (target && routine_choose(program, target, device).selection.bind.name)
        return refuse(program, binding, "the target is itself bound on %s", device->arch);
    const enum level level =
        target ? routine_choose(program, target, device).selection.level : LEVEL_SEQ;
    if (binding->routine->has_directive && level > binding->choice.selection.level)
        return refuse(program, binding, "a %s routine may not call a %s routine",
                      level_name(binding->choice.selection.level), level_name(level));
    if (match && match->is_kernel)
        return refuse(program, binding, "the target is a kernel");
    return true;
}

static bool resolve_undeclared(struct program *program, struct binding *binding,
                               const struct sought *sought)
{
    const struct name *same_name =
        program_name(program, unqualified(sought->name), strlen(unqualified(sought->name)));
    const struct function *other = same_name ? same_name->functions.items[0] : NULL;
    if (other && sought->needs_c_linkage && !other->has_c_linkage &&
        !builtins_has(program, other->unit, other->name))
        return refuse(program, binding,
                      "a string is an exact symbol, and '%s' at %s:%u has a mangled one; write "
                      "bind(%s), or declare it extern \"C\"",
                      other->name, function_place(other).file, function_place(other).line,
                      function_full_name(other));
    if (sought->parameters)
        return refuse(program, binding, "the sources have no function %s%s with C++ linkage",
                      sought->name + 2, sought->parameters);
    if (other && other->is_internal && other->unit != binding->declaration->unit)
        return refuse(program, binding, "the one at %s:%u is not visible outside its file",
                      function_place(other).file, function_place(other).line);
    binding->expression = arena_printf(program->arena, "%s%s", sought->needs_c_linkage ? "::" : "",
                                       sought->expression);
    return true;
}

static bool resolve(struct program *program, struct binding *binding, const struct sought *sought,
                    function_list candidates)
{
    const struct unit *unit = binding->declaration->unit;
    binding->name = sought->expression + (starts_with(sought->expression, "::") ? 2 : 0);
    binding->symbol_parameters = sought->parameters;
    if (candidates.count == 0)
        return resolve_undeclared(program, binding, sought);

    struct function *match = find_match(candidates, binding->declaration);
    bool is_defined_here = false;
    bool is_declared_here = false;
    FOR_EACH(each, candidates) {
        (*each)->symbol->is_bind_target = true;
        is_declared_here |= (*each)->unit == unit;
        is_defined_here |=
            (*each)->unit == unit && (*each)->body && (!match || (*each)->symbol == match->symbol);
    }
    /* Among overloads that only the compiler can tell apart, any will do for a message. */
    struct function *chosen = match ? match : candidates.items[0];
    struct function *definition = symbol_definition(chosen->symbol, unit);
    binding->candidate = definition ? definition : chosen;
    if (!sought->parameters)
        binding->name = function_full_name(chosen);

    if (!is_defined_here && definition) {
        binding->definition = definition;
        const char *obstacle = obstacle_to_forwarding(definition);
        if (obstacle)
            return refuse(program, binding, "the target is in another file, and %s",
                          definition->is_template ? "is a template" : obstacle);
        if (signature_agrees_across_units(definition, binding->declaration))
            return true;
        targets_report_mismatch(program, binding);
        return false;
    }
    /* NVRTC has the bodies of what cuda_fp16.h and its kin declare. */
    const bool is_vendors =
        !definition &&
        (builtins_has(program, unit, chosen->name) ||
         (chosen->is_marked_device && starts_with(basename(function_place(chosen).file), "cuda_")));
    if (!is_defined_here && !is_vendors && !(program->is_relocatable && is_declared_here))
        return refuse(program, binding, "it is declared at %s:%u, but no source defines it",
                      function_place(chosen).file, function_place(chosen).line);
    binding->expression = sought->expression;
    if (sought->needs_c_linkage) {
        binding->expression = arena_printf(program->arena, "::%s", function_full_name(chosen));
        binding->exact = is_vendors || unit->is_c ? NULL : binding->candidate;
    }
    return true;
}

/* Other units call the routine through their own declarations, which no linker checks. */
static bool check_other_units(struct program *program, const struct binding *binding)
{
    struct function *own = binding->declaration;
    FOR_EACH(each, binding->routine->symbol->declarations) {
        struct function *other = *each;
        if (other->unit != own->unit && !obstacle_to_forwarding(other) &&
            !signature_agrees_across_units(other, own))
            return refuse(program, binding, "it is %s here, but %s at %s:%u", signature_text(own),
                          signature_text(other), function_place(other).file,
                          function_place(other).line);
    }
    return true;
}

static struct binding binding_on(const struct program *program, const struct routine *routine,
                                 const struct target *device)
{
    struct binding binding = {.routine = routine,
                              .choice = routine_choose(program, routine, device)};
    binding.declaration = binding.choice.application->function;
    FOR_EACH(each, routine->symbol->declarations)
        if (binding.declaration->shares_declaration && (*each)->unit == binding.declaration->unit)
            binding.declaration = *each;
    return binding;
}

binding_list targets_resolve(struct program *program)
{
    binding_list bindings = {0};
    FOR_EACH(each, program->routines) {
        const struct routine *routine = *each;
        if (!routine->symbol)
            continue;
        struct sought sought = {"", ""};
        function_list candidates = {0};
        struct binding binding = binding_on(program, routine, &program->target);
        bool is_sound = !binding.choice.selection.bind.name ||
                        (check_clause(program, &binding, &program->target, &sought, &candidates) &&
                         resolve(program, &binding, &sought, candidates) &&
                         check_other_units(program, &binding));
        if (is_sound && binding.choice.selection.bind.name)
            PUSH(program->arena, bindings, binding);
        FOR_EACH(device, routine->devices) {
            binding = binding_on(program, routine, device);
            if (is_sound && binding.choice.selection.bind.name)
                is_sound = check_clause(program, &binding, device, &sought, &candidates);
        }
    }
    return bindings;
}
