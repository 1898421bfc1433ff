/* Chooses the cache folder: private, and on a disk of this node. */
#pragma once

#include "base/settings.h"

/* Creates a folder, and returns 0 if it is fit for a cache, or a negative errno. */
int location_prepare(const char *folder);
/* Creates the folder, and returns 0 or a negative errno.
 * Either way `ret_folder` is the last one tried. */
int location_choose(struct arena *arena, const struct settings *settings, const char **ret_folder);
