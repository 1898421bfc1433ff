#include "directives/selection.h"

#include "base/text.h"

enum specificity selection_specificity(struct arena *arena, const char *type,
                                       const struct target *device)
{
    return equals(type, "*")                             ? ANY_DEVICE
           : equals(type, "default")                     ? DEFAULT_DEVICE
           : vendor_parse(arena, type) == device->vendor ? VENDOR
           : equals(type, device->family)                ? FAMILY
           : equals(type, device->processor)             ? PROCESSOR
                                                         : NO_MATCH;
}

static enum specificity specificity_of(struct arena *arena, const struct clause_group *group,
                                       const struct target *device, const char **ret_type)
{
    enum specificity best = NO_MATCH;
    FOR_EACH(type, group->device_types) {
        const enum specificity one = selection_specificity(arena, *type, device);
        if (one > best) {
            best = one;
            *ret_type = *type;
        }
    }
    return best;
}

static bool is_same_clause(enum level a, enum level b)
{
    return a == b || (a >= LEVEL_GANG && b >= LEVEL_GANG);
}

static const char *two_levels(struct arena *arena, const struct target *device, enum level a,
                              enum level b)
{
    return arena_printf(arena,
                        "both '%s' and '%s' apply to %s, which must have exactly one of gang, "
                        "worker, vector and seq (a default is only replaced by a clause of the "
                        "same name; put it after device_type(*) instead)",
                        level_name(a), level_name(b), device->arch);
}

/* A device type that is named twice gets the clauses of both groups. */
const bool *selection_find_groups(struct arena *arena, const struct routine_directive *directive,
                                  const struct target *device)
{
    enum specificity best = NO_MATCH;
    const char *type;
    FOR_EACH(group, directive->groups) {
        const enum specificity one = specificity_of(arena, group, device, &type);
        best = one > best ? one : best;
    }
    bool *applies = ARENA_NEW(arena, bool, directive->groups.count);
    for (size_t i = 0; i < directive->groups.count && best != NO_MATCH; i++)
        applies[i] = specificity_of(arena, &directive->groups.items[i], device, &type) == best;
    return applies;
}

const char *selection_for(struct arena *arena, const struct routine_directive *directive,
                          const struct target *device, struct selection *ret)
{
    const bool *applies = selection_find_groups(arena, directive, device);

    struct clause_group specific = {0};
    const char *chosen_type = NULL;
    FOR_EACH(group, directive->groups) {
        if (!applies[group - directive->groups.items])
            continue;
        if (specific.level && group->level)
            return two_levels(arena, device, specific.level, group->level);
        if (specific.bind.name && group->bind.name)
            return arena_printf(arena, "more than one 'bind' clause applies to %s", device->arch);
        specific.level = group->level ? group->level : specific.level;
        specific.bind = group->bind.name ? group->bind : specific.bind;
        specificity_of(arena, group, device, &chosen_type);
    }
    const struct clause_group *defaults = &directive->groups.items[0];
    if (specific.level && defaults->level && !is_same_clause(specific.level, defaults->level))
        return two_levels(arena, device, defaults->level, specific.level);

    ret->level = specific.level ? specific.level : defaults->level;
    ret->bind = specific.bind.name ? specific.bind : defaults->bind;
    if (device->vendor == VENDOR_HOST)
        ret->bind = (struct bind){0};
    const char *clause = ret->bind.name ? bind_text(arena, ret->bind) : level_name(ret->level);
    const bool is_specific = ret->bind.name ? specific.bind.name != NULL : specific.level != 0;
    ret->clause =
        is_specific ? arena_printf(arena, "device_type(%s) %s", chosen_type, clause) : clause;
    return NULL;
}

static void add_device(struct arena *arena, device_list *devices, struct target device)
{
    FOR_EACH(known, *devices)
        if (equals(known->arch, device.arch))
            return;
    PUSH(arena, *devices, device);
}

void selection_add_devices(struct arena *arena, const struct routine_directive *directive,
                           device_list *devices)
{
    /* Each vendor's name stands for its architectures that the directive does not name. */
    for (enum vendor vendor = VENDOR_NVIDIA; vendor <= VENDOR_HOST; vendor++) {
        const char *name = vendor_name(vendor);
        add_device(arena, devices, (struct target){vendor, name, name, name, 0});
    }
    struct target named;
    FOR_EACH(group, directive->groups)
        FOR_EACH(type, group->device_types)
            if (target_parse(arena, *type, &named))
                add_device(arena, devices, named);
}

const char *selection_check(struct arena *arena, const struct routine_directive *directive)
{
    device_list devices = {0};
    selection_add_devices(arena, directive, &devices);
    FOR_EACH(device, devices) {
        struct selection selection = {0};
        const char *problem = selection_for(arena, directive, device, &selection);
        if (problem)
            return problem;
        if (!selection.level && directive->groups.count == 1)
            return "a routine needs one of the clauses gang, worker, vector and seq";
        if (!selection.level)
            return arena_printf(arena, "none of gang, worker, vector and seq applies to %s",
                                device->arch);
    }
    return NULL;
}
