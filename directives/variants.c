#include "directives/variants.h"

#include <inttypes.h>

#include "directives/builtins.h"
#include "directives/declarator.h"
#include "directives/library.h"
#include "directives/signature.h"

/* Each is compared with every other. */
enum { MOST_VARIANTS = 1000 };

void variants_find_definitions(struct unit *unit)
{
    VECTOR(const struct match *) blocks = {0};
    size_t next = 0;
    FOR_EACH(each, unit->functions) {
        struct function *function = *each;
        const char *start = unit_token(unit, function->first)->start;
        for (; next < unit->openmp.count && unit->openmp.items[next]->start < start; next++) {
            const struct openmp_directive *directive = unit->openmp.items[next];
            if (directive->kind == OPENMP_BEGIN_VARIANT)
                PUSH(unit->arena, blocks, &directive->match);
            blocks.count -= directive->kind == OPENMP_END_VARIANT;
        }
        if (blocks.count == 0 || !blocks.items || !function->body || function->is_member ||
            library_is_shipped(function_place(function).file))
            continue;
        function->block = blocks.items[blocks.count - 1];
    }
}

static struct name *name_of(const struct program *program, const char *name)
{
    return program_name(program, name, strlen(name));
}

static void adopt_linkage(struct function *variant, const struct function *base)
{
    struct unit *unit = variant->unit;
    for (token_index at = variant->first; at < variant->name_first; at = unit_skip(unit, at))
        if (unit_is(unit, at, "static") && !base->is_internal)
            unit_drop(unit, at, at);
    const bool comes_first = variant->first < base->first && !variant->is_template;
    const char *specifier = base->is_internal ? (variant->is_internal ? "" : "static ")
                            : base->has_c_linkage && !variant->has_c_linkage ? "extern \"C\" "
                                                                             : "";
    if (comes_first && *specifier) {
        struct text first = {.arena = unit->arena};
        text_puts(&first, specifier);
        unit_copy_token(unit, variant->first, &first);
        unit->tokens.items[variant->first].spelling = first.data;
    }
    variant->is_internal = base->is_internal;
    variant->has_c_linkage = base->has_c_linkage;
}

/* A default argument may be given only once. */
static void drop_repeated_defaults(const struct function *earlier, const struct function *later)
{
    const parameter_list given = signature_list_parameters(earlier);
    const parameter_list again = signature_list_parameters(later);
    for (size_t i = 0; i < given.count && i < again.count; i++)
        if (given.items[i].type_end < given.items[i].end)
            unit_drop(later->unit, again.items[i].type_end, again.items[i].end - 1);
}

/* The default of the template parameter that starts here, with its `=`. It may be empty, and ends
 * before the `,` or `>`. */
static struct extent template_default(const struct unit *unit, token_index at)
{
    token_index equals_sign = 0;
    while (at < unit->end && !unit_in(unit, at, ", > ;")) {
        equals_sign = !equals_sign && unit_is(unit, at, "=") ? at : equals_sign;
        const token_index after_angles = unit_is(unit, at, "<") ? unit_skip_angles(unit, at) : 0;
        at = after_angles ? after_angles : unit_skip(unit, at);
    }
    return (struct extent){equals_sign ? equals_sign : at, at - 1};
}

static void drop_repeated_template_defaults(const struct function *earlier,
                                            const struct function *later)
{
    struct unit *unit = later->unit;
    struct extent given = {.last = earlier->first};
    struct extent again = {.last = later->first};
    while (unit_in(unit, given.last + 1, "< ,") && unit_in(unit, again.last + 1, "< ,")) {
        given = template_default(unit, given.last + 2);
        again = template_default(unit, again.last + 2);
        if (given.first <= given.last)
            unit_drop(unit, again.first, again.last);
    }
}

static void fit_in(struct program *program, struct function *variant)
{
    const struct function *base = NULL;
    FOR_EACH(each, name_of(program, variant->name)->functions) {
        struct function *other = *each;
        other->has_namesake_in_block = true;
        if (other == variant || other->unit != variant->unit ||
            program_hides_library(variant, other) ||
            !(variant->unit->is_c || program_is_same_overload(other, variant)))
            continue;
        if (!base || (base->block && !other->block))
            base = other;
        const struct function *earlier = other->first < variant->first ? other : variant;
        const struct function *later = earlier == other ? variant : other;
        if (!variant->unit->is_c && unit_has(other->unit, other->parameters, other->head_last, "="))
            drop_repeated_defaults(earlier, later);
        if (variant->is_template)
            drop_repeated_template_defaults(earlier, later);
    }
    if (base && (!base->block || base->first < variant->first))
        adopt_linkage(variant, base);
}

static bool count_variant(struct program *program, const struct function *base, struct place place)
{
    if (++name_of(program, base->name)->variants <= MOST_VARIANTS * program->units.count)
        return true;
    program_error(program, place, "the functions named '%s' may have %d variants at most",
                  base->name, MOST_VARIANTS);
    return false;
}

bool variants_prepare(struct program *program)
{
    FOR_EACH(unit, program->units) {
        FOR_EACH(function, (*unit)->functions)
            if ((*function)->block && !count_variant(program, *function, function_place(*function)))
                return false;
        FOR_EACH(directive, (*unit)->openmp) {
            const struct function *base = (*directive)->line->next_function;
            if ((*directive)->kind == OPENMP_VARIANT && base && !base->is_member &&
                !count_variant(program, base, (*directive)->place))
                return false;
        }
    }
    FOR_EACH(unit, program->units)
        FOR_EACH(function, (*unit)->functions)
            if ((*function)->block)
                fit_in(program, *function);
    return true;
}

static bool is_same_place(struct place a, struct place b)
{
    return a.line == b.line && equals(a.file, b.file);
}

/* Each source that includes a header has its directives again. */
static bool is_copy(const struct variant *a, const struct variant *b)
{
    return is_same_place(a->application.place, b->application.place) && equals(a->name, b->name) &&
           equals(a->match->selector.text, b->match->selector.text) &&
           !a->match->mismatch == !b->match->mismatch;
}

static struct variant *add(struct program *program, struct routine *routine, const char *name,
                           const struct match *match, struct application application)
{
    struct variant *variant = ARENA_NEW(program->arena, struct variant, 1);
    *variant = (struct variant){name, match, application, .loss = match->mismatch};
    for (size_t i = 0; i < routine->variants.count && program->units.count > 1; i++)
        if (is_copy(routine->variants.items[i], variant))
            return routine->variants.items[i];
    PUSH(program->arena, routine->variants, variant);
    return variant;
}

static struct routine *routine_with_symbol(struct program *program, struct function *function)
{
    program_group(program, name_of(program, function->name));
    return routines_find_or_add(program, function_full_name(function), function);
}

static void add_definition(struct program *program, struct function *function)
{
    struct variant *variant =
        add(program, routine_with_symbol(program, function), function_full_name(function),
            function->block,
            (struct application){.place = function_place(function), .function = function});
    variant->definition = variant->definition ? variant->definition : function;
}

static function_list find_named(struct program *program, const struct variant *variant)
{
    const struct application *application = &variant->application;
    return program_look_up(program, application->function->unit, application->scope,
                           arena_copy(program->arena, variant->name, strcspn(variant->name, "<")),
                           true);
}

static const char *why_no_base(const struct openmp_directive *directive)
{
    const struct function *base = directive->line->next_function;
    if (base ? base->is_member : directive->line->is_nested)
        return "'declare variant' is supported on free functions at namespace scope only";
    if (!base || base->shares_declaration)
        return "'declare variant' must be followed by the declaration or definition of one "
               "function";
    if (base->is_kernel)
        return "a kernel cannot name a variant; define it in a 'begin declare variant' block";
    if (directive->base && !equals(unqualified(directive->base), base->name))
        return "the base function that this directive names is not the one that follows it";
    return NULL;
}

static void add_named(struct program *program, const struct openmp_directive *directive)
{
    const char *problem = why_no_base(directive);
    if (problem) {
        program_error(program, directive->place, "%s", problem);
        return;
    }
    struct line *line = directive->line;
    add(program, routine_with_symbol(program, line->next_function), directive->variant,
        &directive->match,
        (struct application){.line = line,
                             .place = directive->place,
                             .function = line->next_function,
                             .scope = line->scope,
                             .position = line->before,
                             .is_variant = true});
}

/* Marks the named functions of the directives that are for other devices, or else of the rest. */
static void mark_devices(struct program *program, bool is_for_other_device)
{
    FOR_EACH(routine, program->routines) {
        FOR_EACH(each, (*routine)->variants) {
            const struct variant *variant = *each;
            if (!variant->application.is_variant ||
                variant->match->is_for_other_device != is_for_other_device)
                continue;
            const function_list named = find_named(program, variant);
            FOR_EACH(function, named)
                if ((*function)->is_template ||
                    signature_has_same_parameters(*function, variant->application.function))
                    (*function)->is_for_other_device = is_for_other_device;
        }
    }
}

/* Its base function, or the vendor's, is called instead, and the report says why. */
static void add_skipped(struct program *program, const struct unit *unit, const struct scope *scope,
                        const struct skipped_function *skipped)
{
    const char *path = arena_printf(program->arena, "%s%s", scope->path, skipped->path);
    const char *full_name = arena_printf(program->arena, "%s%s", path, skipped->name);
    const struct name *name = name_of(program, skipped->name);
    struct function *base = NULL;
    for (size_t i = 0; name && i < name->functions.count; i++) {
        struct function *function = name->functions.items[i];
        if (function->unit == unit && equals(function->scope->path, path) &&
            (unit->is_c || equals(signature_parameters(function), skipped->parameters) ||
             equals(signature_written_parameters(function), skipped->written_parameters)))
            base = function;
    }
    struct routine *routine = base ? routine_with_symbol(program, base) : NULL;
    struct prototype unused;
    if (!base && (*path || !library_find_builtin(skipped->name, strlen(skipped->name), &unused)))
        return;
    for (size_t i = 0; !routine && i < program->routines.count; i++)
        if (!program->routines.items[i]->symbol &&
            program->routines.items[i]->applications.count == 0 &&
            equals(program->routines.items[i]->name, full_name))
            routine = program->routines.items[i];
    add(program, routine ? routine : routines_find_or_add(program, full_name, NULL), full_name,
        skipped->match, (struct application){.place = skipped->place, .function = base});
}

/* In the order of the source, which settles ties. */
static void collect(struct program *program, const struct unit *unit)
{
    size_t next = 0;
    FOR_EACH(each, unit->openmp) {
        const struct openmp_directive *directive = *each;
        for (; next < unit->functions.count &&
               unit->functions.items[next]->last < directive->line->before;
             next++)
            if (unit->functions.items[next]->block)
                add_definition(program, unit->functions.items[next]);
        if (directive->kind == OPENMP_VARIANT)
            add_named(program, directive);
        FOR_EACH(skipped, directive->skipped)
            add_skipped(program, unit, directive->line->scope, skipped);
    }
}

static const char *describe(struct arena *arena, const struct variant *variant)
{
    return arena_printf(arena, "%s at %s:%u", variant->name, variant->application.place.file,
                        variant->application.place.line);
}

static void score(struct arena *arena, const struct routine *routine, struct variant *variant)
{
    variant->score = selector_score(&variant->match->selector);
    FOR_EACH(other, routine->variants) {
        if ((*other)->match->mismatch ||
            !selector_is_strict_subset(&variant->match->selector, &(*other)->match->selector))
            continue;
        variant->score = 0;
        variant->loss =
            arena_printf(arena, "its selector is a strict subset of that of %s, so it scores 0",
                         describe(arena, *other));
        return;
    }
}

/* isa(sm_90a) says more than isa(sm_90). */
static bool is_exact(const struct program *program, const struct variant *variant)
{
    return !equals(program->target.arch, program->target.family) &&
           selector_has(&variant->match->selector, TRAIT_ISA, program->target.arch);
}

/* OpenMP leaves ties open. The order is Clang's. Returns NULL if `other` wins. */
static const char *wins_tie(const struct program *program, const struct variant *one,
                            const struct variant *other, bool comes_first)
{
    if (is_exact(program, one) != is_exact(program, other))
        return is_exact(program, one) ? "names the exact architecture" : NULL;
    if (one->application.is_variant && one->application.function == other->application.function &&
        other->application.is_variant)
        return comes_first ? NULL : "is nearer to the declaration";
    return comes_first ? "comes first" : NULL;
}

static const char *why_lower(const struct program *program, const struct variant *variant,
                             const struct variant *best, bool is_past_best)
{
    struct arena *arena = program->arena;
    if (variant->score < best->score)
        return arena_printf(arena, "its score of %" PRIu64 " is below the %" PRIu64 " of %s",
                            variant->score, best->score, describe(arena, best));
    const char *advantage = wins_tie(program, best, variant, is_past_best);
    return arena_printf(arena, "it ties at a score of %" PRIu64 " with %s, which %s", best->score,
                        describe(arena, best), advantage ? advantage : "wins the other ties");
}

static const struct variant *choose(const struct program *program, const struct routine *routine)
{
    struct arena *arena = program->arena;
    const struct variant *best = NULL;
    FOR_EACH(each, routine->variants) {
        struct variant *variant = *each;
        if (variant->match->mismatch)
            continue;
        score(arena, routine, variant);
        if (!best || variant->score > best->score ||
            (variant->score == best->score && wins_tie(program, variant, best, false)))
            best = variant;
    }
    const struct selection selection = routine_choose(program, routine, &program->target).selection;
    const char *overruled =
        selection.bind.name
            ? arena_printf(arena, "%s takes precedence over any variant", selection.clause)
        : routine->nohost && program->target.vendor == VENDOR_HOST ? "the routine is nohost"
                                                                   : NULL;
    bool is_past_best = false;
    FOR_EACH(each, routine->variants) {
        struct variant *variant = *each;
        is_past_best |= variant == best;
        if (variant->loss || !best || (variant == best && !overruled))
            continue;
        variant->loss = overruled ? overruled : why_lower(program, variant, best, is_past_best);
    }
    return overruled ? NULL : best;
}

static bool is_copy_of(const struct function *function, const struct function *chosen)
{
    return function == chosen ||
           (function->unit != chosen->unit && function->block &&
            is_same_place(function_place(function), function_place(chosen)) &&
            equals(function->block->selector.text, chosen->block->selector.text));
}

/* Whether the declarations agree, and each source that has one also has the chosen definition. */
static bool may_stay_as_declared(const struct symbol *symbol, const struct function *chosen)
{
    const struct unit *served = NULL;
    FOR_EACH(each, symbol->declarations) {
        const struct function *function = *each;
        if (function->is_constexpr != chosen->is_constexpr ||
            (function->is_inline != chosen->is_inline && !chosen->is_internal &&
             !chosen->is_template) ||
            (function->unit != chosen->unit && !chosen->is_inline && !chosen->is_template))
            return false;
        for (size_t i = 0; served != function->unit && i < symbol->declarations.count; i++)
            if (symbol->declarations.items[i]->unit == function->unit &&
                is_copy_of(symbol->declarations.items[i], chosen))
                served = function->unit;
        if (served != function->unit)
            return false;
    }
    return true;
}

static void keep_only(struct program *program, const struct symbol *symbol,
                      const struct function *chosen)
{
    const bool stays = may_stay_as_declared(symbol, chosen);
    FOR_EACH(each, symbol->declarations) {
        struct function *function = *each;
        if (function->unit != chosen->unit && !function->is_template &&
            !function->shares_declaration && !signature_agrees_across_units(function, chosen))
            program_error(program, function_place(chosen),
                          "this variant of '%s' is %s, but the function is %s at %s:%u",
                          chosen->name, signature_text((struct function *)chosen),
                          signature_text(function), function_place(function).file,
                          function_place(function).line);
        if (!stays)
            unit_drop_inlining(function);
        function->is_superseded =
            function->body && function != chosen && !(stays && is_copy_of(function, chosen));
        if (function->is_superseded)
            unit_drop_body(function);
    }
}

/* Such a call is replaced like any other, which its author seldom means. */
static void warn_of_recursion(struct program *program, const struct variant *variant)
{
    const struct function *base = variant->application.function;
    const struct name *name = name_of(program, base->name);
    if (name->functions.count > base->symbol->declarations.count ||
        (!base->unit->is_c && library_is_overloaded(base->name, strlen(base->name))))
        return;
    const function_list named = find_named(program, variant);
    FOR_EACH(each, named) {
        const struct function *function = *each;
        const struct unit *unit = function->unit;
        for (token_index at = function->body; at && at < function->last; at++) {
            if (!unit_is(unit, at, base->name) || !unit_is_call(unit, at, at))
                continue;
            program_warning(program, unit_token(unit, at)->place,
                            "this call of '%s' reaches its variant '%s' again, not its own body",
                            base->name, variant->name);
            return;
        }
    }
}

/* A block may include a header with thousands of functions that replace nothing. */
static bool is_merely_included(const struct program *program, const struct routine *routine)
{
    const struct function *function = routine->variants.items[0]->definition;
    if (!function || routine->variants.count > 1 ||
        equals(function_place(function).file, function->block->file) ||
        (!*function->scope->path && builtins_has(program, function->unit, function->name)))
        return false;
    FOR_EACH(each, routine->symbol->declarations)
        if (equals(function_place(*each).file, function->block->file) ||
            ((*each)->body && !(*each)->block))
            return false;
    return true;
}

void variants_choose(struct program *program)
{
    FOR_EACH(unit, program->units)
        collect(program, *unit);
    mark_devices(program, true);
    mark_devices(program, false);
    FOR_EACH(each, program->routines) {
        struct routine *routine = *each;
        if (routine->variants.count > 0 && is_merely_included(program, routine))
            routine->variants.count = 0;
        if (routine->variants.count == 0 || !(routine->chosen = choose(program, routine)))
            continue;
        if (routine->chosen->definition)
            keep_only(program, routine->symbol, routine->chosen->definition);
        else
            warn_of_recursion(program, routine->chosen);
    }
}
