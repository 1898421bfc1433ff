/* Chooses the cache folder: private, and on a disk of this node. */
#pragma once

#include "base/settings.h"

/* Creates the folder, and returns 0 or a negative errno.
 * Either way `ret_folder` is the last one tried. */
int location_choose(struct arena *arena, const struct settings *settings, const char **ret_folder);
