/* Lists this machine's GPUs, without creating a context on any. */
#pragma once

#include "base/arena.h"

/* The architectures of those that the job may see, in device order, separated by spaces. This
 * initialises NVIDIA's driver, after which the process must not fork workers. */
const char *gpus_list(struct arena *arena);
