/* Finds and measures the soak's own daemon and workers. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"

typedef VECTOR(pid_t) process_list;

struct footprint {
    long kibibytes; /* resident, without files */
    long descriptors;
};

/* Who listens on ACCD_SOCKET, or 0. */
pid_t process_of_daemon(void);
process_list process_descendants(struct arena *arena, pid_t ancestor);
struct footprint process_footprint(pid_t process);
