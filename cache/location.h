/* Chooses the cache folder: private, and on a disk of this node. */
#pragma once

#include "base/arena.h"

/* `wanted` may be NULL for the default. Creates the folder, and returns 0 or a negative errno.
 * Either way `ret_folder` is the last one tried. */
int location_choose(struct arena *arena, const char *wanted, const char **ret_folder);
