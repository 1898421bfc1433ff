/* A compile's private temporary folder. */
#pragma once

#include "base/arena.h"

/* Sources are compiled from this far down, so that #include "../../x.h" cannot reach the shared
 * temporary folder above, where anyone may put an x.h. */
enum { SCRATCH_DEPTH = 12 };

struct scratch {
    const char *root;
    const char *folder; /* at the bottom */
};

/* Returns 0 or a negative errno. Remove `root` when done. */
int scratch_create(struct arena *arena, const char *temporary_folder, struct scratch *ret);
const char *scratch_path(struct arena *arena, const struct scratch *scratch, const char *name);
