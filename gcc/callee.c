#include "gcc/callee.h"

#include "directives/library.h"
#include "directives/signature.h"

static const struct scope *scope_of(struct arena *arena, const char *path)
{
    struct scope *scope = ARENA_NEW(arena, struct scope, 1);
    *scope = (struct scope){NULL, "", "", "", ""};
    string_list names = {0};
    string_split(arena, path, ":", &names);
    FOR_EACH(name, names) {
        const struct scope *parent = scope;
        scope = ARENA_NEW(arena, struct scope, 1);
        *scope = (struct scope){parent, arena_printf(arena, "%s%s::", parent->path, *name), "",
                                arena_printf(arena, "%snamespace %s { ", parent->opening, *name),
                                arena_printf(arena, "%s }", parent->closing)};
    }
    return scope;
}

/* The C type that a Fortran routine most likely means, for a target that is overloaded or built in.
 */
static const char *guess_type(struct arena *arena, const Offload__Routine *routine)
{
    string_list types = {0};
    for (size_t i = 0; i < routine->n_values; i++) {
        const Offload__Value *value = routine->values[i];
        PUSH(arena, types,
             arena_printf(arena, "%s%s", value->n_scalars > 0 ? value->scalars[0] : "void",
                          value->needs_address ? " *" : ""));
    }
    return signature_join(arena, &types);
}

/* One side may know a class only by name. */
static bool has_same_classes(const Offload__Routine *routine, const struct function *function)
{
    const layout_list layouts = signature_layouts(function);
    FOR_EACH(layout, layouts)
        for (size_t i = 0; i < routine->n_layouts; i++)
            if (equals(layout->name, routine->layouts[i]->name) &&
                layout->hash != routine->layouts[i]->hash)
                return false;
    return true;
}

static bool is_match(struct arena *arena, const Offload__Routine *routine,
                     struct function *function)
{
    if (function->is_template)
        return false;
    if (routine->is_fortran)
        return signature_list_parameters(function).count + 1 == routine->n_values;
    return signature_is_spelt_alike(arena, signature_text(function), routine->signature) &&
           has_same_classes(routine, function);
}

static function_list find_candidates(struct program *program, const struct scope *scope,
                                     const struct sought *sought)
{
    function_list candidates = {0};
    FOR_EACH(unit, program->units) {
        const function_list found = targets_find(program, *unit, scope, sought);
        FOR_EACH(function, found)
            if ((*function)->unit == *unit)
                PUSH(program->arena, candidates, *function);
    }
    return candidates;
}

/* A header's function is in each source that includes it. */
static bool is_repeat(const function_list *matches, const struct function *function)
{
    const struct function *first = matches->count > 0 ? matches->items[0] : NULL;
    return first && first->unit != function->unit &&
           function_place(first).line == function_place(function).line &&
           equals(function_place(first).file, function_place(function).file);
}

static const char *use_definitions(struct program *program, const Offload__Routine *routine,
                                   const struct sought *sought, function_list definitions,
                                   struct callee *ret)
{
    struct arena *arena = program->arena;
    function_list matches = {0};
    bool has_doubt = strchr(routine->signature, '<');
    FOR_EACH(each, definitions) {
        has_doubt |= (*each)->is_template || !signature_is_certain(*each);
        if (is_match(arena, routine, *each) && !is_repeat(&matches, *each))
            PUSH(arena, matches, *each);
    }
    struct function *best = matches.count > 0 ? matches.items[0] : definitions.items[0];
    ret->unit = best->unit;
    ret->function = matches.count == 1 ? best : NULL;
    ret->mismatch = targets_why_mismatch(program, routine->signature, sought->name, best);
    if (best->is_kernel)
        return "the target is a kernel";
    if (matches.count > 1 && best->unit != matches.items[1]->unit)
        return arena_printf(arena, "both %s and %s define it", best->unit->name,
                            matches.items[1]->unit->name);
    FOR_EACH(each, definitions)
        has_doubt &= !signature_is_spelt_alike(arena, signature_text(*each), routine->signature);
    const bool is_other_symbol =
        sought->parameters && !strstr(signature_text(best), sought->parameters);
    return !is_other_symbol && (matches.count > 0 || has_doubt) ? NULL : ret->mismatch;
}

const char *callee_find(struct program *program, const Offload__Routine *routine,
                        const Offload__Choice *choice, struct callee *ret)
{
    struct arena *arena = program->arena;
    struct sought sought;
    if (!targets_parse(arena,
                       *choice->cuda_name
                           ? (struct bind){choice->cuda_name, choice->cuda_name_is_symbol}
                           : (struct bind){choice->target, choice->is_symbol},
                       &sought))
        return "that is not the mangled name of a free function";
    *ret = (struct callee){scope_of(arena, routine->scope),
                           program->units.items[0],
                           NULL,
                           sought.expression,
                           routine->is_fortran ? guess_type(arena, routine) : routine->signature,
                           targets_why_mismatch(program, routine->signature, sought.name, NULL)};
    const function_list candidates = find_candidates(program, ret->scope, &sought);
    function_list definitions = {0};
    FOR_EACH(each, candidates)
        if ((*each)->body)
            PUSH(arena, definitions, *each);
    if (definitions.count > 0)
        return use_definitions(program, routine, &sought, definitions, ret);
    struct prototype library;
    if (library_find_device_function(VENDOR_NVIDIA, sought.name, strlen(sought.name), &library)) {
        ret->type = arena_printf(arena, "%s(%s)", library.result, library.parameters);
        return routine->is_fortran || signature_is_spelt_alike(arena, ret->type, routine->signature)
                   ? NULL
                   : ret->mismatch;
    }
    if (candidates.count == 0)
        return targets_why_unfound(program, ret->unit, &sought);
    ret->unit = candidates.items[0]->unit;
    return targets_why_undefined(program, candidates.items[0]);
}
