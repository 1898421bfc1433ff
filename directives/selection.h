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

/* Returns NULL, or why the clauses contradict each other on this device. */
const char *selection_for(struct arena *arena, const struct routine_directive *directive,
                          const struct target *device, struct selection *ret);
/* Adds every device that the directive can tell apart from the others. */
void selection_add_devices(struct arena *arena, const struct routine_directive *directive,
                           device_list *devices);
