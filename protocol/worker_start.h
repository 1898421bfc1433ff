/* What accd-worker is started with, by the daemon or by a client that has none. */
#pragma once

#include "protocol/message.h"

/* The toolchain's variables and no others, so that the key covers all that the compiler reads. */
char **worker_environment(struct arena *arena, const Wire__Toolchain *toolchain);
Wire__Start worker_start_message(struct arena *arena, blob toolchain);
