/* Which of a directive's clauses apply to a device (OpenACC 3.3, section 2.4). */
#pragma once

#include "base/target.h"
#include "directives/clauses.h"

struct selection {
    enum level level;
    struct bind bind;
    const char *clause; /* the deciding clause, after its device_type if it has one */
};

typedef VECTOR(struct target) device_list;

enum specificity { NO_MATCH, ANY_DEVICE, DEFAULT_DEVICE, VENDOR, FAMILY, PROCESSOR };

enum specificity selection_specificity(struct arena *arena, const char *type,
                                       const struct target *device);
/* For each group, whether it is among the most specific that match. The defaults never are. */
const bool *selection_find_groups(struct arena *arena, const struct routine_directive *directive,
                                  const struct target *device);
/* Returns NULL, or why the clauses contradict each other on this device. */
const char *selection_for(struct arena *arena, const struct routine_directive *directive,
                          const struct target *device, struct selection *ret);
/* Adds every device that the directive can tell apart from the others. */
void selection_add_devices(struct arena *arena, const struct routine_directive *directive,
                           device_list *devices);
/* Returns NULL, or why some device would not get exactly one level and at most one target. */
const char *selection_check(struct arena *arena, const struct routine_directive *directive);
