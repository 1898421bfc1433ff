/* Root's view of the system service's caches. Each belongs to a user, who can put anything there:
 * so no database is opened, no link followed, nothing mapped, and nothing written. */
#pragma once

#include "base/settings.h"
#include "cache/counters.h"

struct user {
    uid_t uid;
    const char *name;
    uint64_t values[COUNTER_COUNT]; /* as the user's own file has them */
    uint64_t disk_bytes;
};

typedef VECTOR(struct user) user_list;

/* By uid. Empty unless this is root and there are such caches. */
user_list users_survey(struct arena *arena, const struct settings *settings);
