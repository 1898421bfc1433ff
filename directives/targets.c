#include "directives/targets.h"

#include <stdlib.h>

#include "directives/builtins.h"
#include "directives/library.h"
#include "directives/signature.h"

enum { LONGEST_CHAIN = 16 };

/* From libsupc++. */
extern char *demangle(const char *symbol, char *buffer, size_t *size,
                      int *status) __asm__("__cxa_demangle");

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

bool targets_parse(struct arena *arena, struct bind bind, struct sought *ret)
{
    *ret = (struct sought){bind.name, arena_copy(arena, bind.name, strcspn(bind.name, "<")), NULL,
                           bind.is_symbol};
    if (!bind.is_symbol || !starts_with(bind.name, "_Z"))
        return true;
    ret->needs_c_linkage = false;
    return parse_mangled(arena, bind.name, ret);
}

const char *targets_function_name(struct arena *arena, struct bind bind)
{
    struct sought sought;
    return bind.name && targets_parse(arena, bind, &sought) ? unqualified(sought.name) : "";
}

function_list targets_find(struct program *program, const struct unit *unit,
                           const struct scope *scope, const struct sought *sought)
{
    function_list named = {0};
    struct name *name = program_name(program, sought->name, strlen(sought->name));
    if (!sought->needs_c_linkage) {
        named = program_look_up(program, unit, scope, sought->name, true);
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

struct function *targets_match(function_list candidates, struct function *routine)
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

void targets_refuse(struct program *program, struct refusal refusal, const char *reason)
{
    if (refusal.is_variant)
        program_error(program, refusal.place, "'%s' cannot be a variant of '%s': %s",
                      refusal.target, refusal.routine, reason);
    else
        program_error(program, refusal.place, "cannot bind '%s' to '%s'%s: %s", refusal.routine,
                      refusal.target, refusal.is_from_request ? ", as the request asks" : "",
                      reason);
}

PRINTF_LIKE(3)
static bool refuse(struct program *program, const struct binding *binding, const char *format, ...)
{
    struct text reason = {.arena = program->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&reason, format, arguments);
    va_end(arguments);
    const struct application *application = binding->choice.application;
    targets_refuse(program,
                   (struct refusal){application->place, binding->routine->name,
                                    binding->choice.selection.bind.name,
                                    application->is_from_request, application->is_variant},
                   reason.data);
    return false;
}

const char *targets_why_mismatch(const struct program *program, const char *type, const char *name,
                                 struct function *candidate)
{
    struct arena *arena = program->arena;
    struct prototype library;
    if (!candidate &&
        library_find_device_function(program->target.vendor, name, strlen(name), &library))
        return arena_printf(arena,
                            "the routine's signature is %s, but the device library's is %s(%s)",
                            type, library.result, library.parameters);
    if (!candidate)
        return arena_printf(
            arena,
            "the sources do not define it, and %s has no built-in or device library function of "
            "that name with the signature %s",
            program->target.arch, type);
    const char *other = signature_text(candidate);
    const struct place place = function_place(candidate);
    return arena_printf(arena, "the routine's signature is %s, but the one at %s:%u is %s%s", type,
                        place.file, place.line, other,
                        equals(type, other) ? ", whose types are defined differently" : "");
}

void targets_report_mismatch(struct program *program, const struct binding *binding)
{
    const char *type = signature_text(binding->declaration);
    if (binding->candidate && binding->symbol_parameters &&
        !strstr(type, binding->symbol_parameters))
        refuse(program, binding, "the routine's signature is %s, but the symbol is that of %s%s",
               type, binding->name, binding->symbol_parameters);
    else
        refuse(program, binding, "%s",
               targets_why_mismatch(program, type, binding->name, binding->candidate));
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
    const bool is_variant = binding->choice.application->is_variant;
    const char *obstacle = obstacle_to_forwarding(binding->declaration);
    if (obstacle && is_variant)
        return refuse(program, binding,
                      "the base function %s; define the variant in a 'begin declare variant' block",
                      binding->declaration->is_template ? "is a template"
                      : signature_has_deduced_result(binding->declaration)
                          ? "has a deduced result type"
                          : "takes a variable number of arguments");
    if (obstacle)
        return refuse(program, binding, "%s", obstacle);
    if (!targets_parse(program->arena, binding->choice.selection.bind, ret_sought))
        return refuse(program, binding, "that is not the mangled name of a free function");
    *ret_candidates = targets_find(program, binding->declaration->unit,
                                   binding->choice.application->scope, ret_sought);
    const struct function *match = targets_match(*ret_candidates, binding->declaration);
    const struct routine *target = routine_of(match);
    /* The routine's own name can only mean a CUDA function. */
    if (target == binding->routine && program->role == PROGRAM_IS_FOR_GCC)
        return true;

    binding->next = target;
    const struct choice further =
        target ? routine_choose(program, target, device) : (struct choice){0};
    if (further.selection.bind.name && !is_variant && !further.application->is_variant)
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

const char *targets_why_unfound(const struct program *program, const struct unit *unit,
                                const struct sought *sought)
{
    struct arena *arena = program->arena;
    const struct name *same_name =
        program_name(program, unqualified(sought->name), strlen(unqualified(sought->name)));
    const struct function *other = same_name ? same_name->functions.items[0] : NULL;
    if (other && sought->needs_c_linkage && !other->has_c_linkage &&
        !builtins_has(program, other->unit, other->name))
        return arena_printf(
            arena,
            "a string is an exact symbol, and '%s' at %s:%u has a mangled one; write "
            "bind(%s), or declare it extern \"C\"",
            other->name, function_place(other).file, function_place(other).line,
            function_full_name(other));
    if (sought->parameters)
        return arena_printf(arena, "the sources have no function %s%s with C++ linkage",
                            sought->name + 2, sought->parameters);
    if (other && other->is_internal && other->unit != unit)
        return arena_printf(arena, "the one at %s:%u is not visible outside its file",
                            function_place(other).file, function_place(other).line);
    return NULL;
}

const char *targets_why_undefined(const struct program *program, const struct function *declared)
{
    const struct place place = function_place(declared);
    /* NVRTC has the bodies of what cuda_fp16.h and its kin declare. */
    if (builtins_has(program, declared->unit, declared->name) ||
        (declared->is_marked_device && starts_with(basename(place.file), "cuda_")))
        return NULL;
    return arena_printf(program->arena, "it is declared at %s:%u, but no source defines it",
                        place.file, place.line);
}

static bool resolve_undeclared(struct program *program, struct binding *binding,
                               const struct sought *sought)
{
    const char *reason = targets_why_unfound(program, binding->declaration->unit, sought);
    if (!reason && program->target.vendor == VENDOR_HOST &&
        !starts_with(sought->name, "__builtin_"))
        reason = "no source declares it";
    if (reason)
        return refuse(program, binding, "%s", reason);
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

    struct function *match = targets_match(candidates, binding->declaration);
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
    const char *undefined = definition ? NULL : targets_why_undefined(program, chosen);
    const bool is_vendors = !definition && !undefined;
    /* The host's linker may find it in a library. */
    const bool is_linked_later = program->is_relocatable || program->target.vendor == VENDOR_HOST;
    if (!is_defined_here && undefined && !(is_linked_later && is_declared_here))
        return refuse(program, binding, "%s", undefined);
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

struct binding targets_binding_on(const struct program *program, const struct routine *routine,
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

/* A variant may itself be bound or have a variant, and a `bind` target may have a variant. */
static void follow_chains(struct program *program, binding_list *bindings)
{
    FOR_EACH(binding, *bindings)
        binding->routine->symbol->binding = binding;
    FOR_EACH(binding, *bindings) {
        const struct binding *last = binding;
        for (int steps = 0; steps <= LONGEST_CHAIN && last; steps++) {
            binding->last = last;
            last = last->next ? last->next->symbol->binding : NULL;
        }
        if (last)
            refuse(program, binding,
                   "calls would go round in a circle, or through more than %d functions",
                   LONGEST_CHAIN);
    }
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
        struct binding binding = targets_binding_on(program, routine, &program->target);
        bool is_sound = !binding.choice.selection.bind.name ||
                        (check_clause(program, &binding, &program->target, &sought, &candidates) &&
                         resolve(program, &binding, &sought, candidates) &&
                         check_other_units(program, &binding));
        if (is_sound && binding.choice.selection.bind.name)
            PUSH(program->arena, bindings, binding);
        FOR_EACH(device, routine->devices) {
            binding = targets_binding_on(program, routine, device);
            if (is_sound && binding.choice.selection.bind.name)
                is_sound = check_clause(program, &binding, device, &sought, &candidates);
        }
    }
    follow_chains(program, &bindings);
    return bindings;
}
