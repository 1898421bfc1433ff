/* The remote stores that the benchmark measures. Servers are on loopback. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"

enum store_kind { STORE_FOLDER, STORE_NGINX, STORE_S3, STORE_KIND_COUNT };

const char *store_title(enum store_kind kind);
/* Names it in ACCD_REMOTE once it works. Returns its server, 0 if it needs none, or -1 if this
 * machine lacks it. */
pid_t store_start(struct arena *arena, enum store_kind kind);
void store_stop(pid_t server);
