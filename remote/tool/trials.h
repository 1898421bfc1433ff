/* Tries what a daemon would ask of a store. */
#pragma once

#include "remote/remote.h"

struct trial {
    const char *name;
    bool is_ok;
    const char *detail;
    const char *remedy; /* NULL if none is known or needed */
};

typedef VECTOR(struct trial) trial_list;

/* Stops at a failure that would make the rest fail too. Leaves nothing in a store that takes
 * removals. */
trial_list trials_run(struct arena *arena, struct remote_store *store);
