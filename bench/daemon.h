/* The daemons that the benchmark's clients start. They are told from all others by descent. */
#pragma once

#include "base/util.h"

/* Makes this process the parent of those daemons. */
void daemons_adopt(void);
/* Gives the clients that start from now on the socket and the cache of this name. */
void daemon_choose(const char *name);
const char *daemon_cache_folder(void);

/* Returns when no descendant of this process has worked for a while. */
void daemons_wait_until_idle(void);
/* The most that any of them has held, without its workers. */
double daemons_peak_bytes(void);
void daemons_stop(void);
