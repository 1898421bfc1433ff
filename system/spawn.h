/* Turns a forked copy of the service into one user's daemon. */
#pragma once

#include <sys/types.h>

#include "base/settings.h"

/* As the kernel reports it for a connection. */
struct identity {
    uid_t uid;
    gid_t gid;
    const gid_t *groups;
    size_t group_count;
};

/* The daemon receives its connections from `service_fd`. */
_Noreturn void spawn_daemon(const struct settings *settings, uint64_t namespace,
                            const struct identity *identity, int service_fd);
