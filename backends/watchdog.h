/* Guards the loading of a compiler, which happens in the warm parent itself. */
#pragma once

#include <sys/types.h>

struct watchdog {
    pid_t process; /* or a negative errno */
    int done_fd;
};

/* Until it is stopped, it ends this process and its helpers if loading takes too long or whoever
 * asked has gone. However things end, it removes `folder`. */
struct watchdog watchdog_start(const char *folder);
void watchdog_stop(struct watchdog watchdog);
