/* A compile's private temporary folder. */
#pragma once

#include "base/arena.h"

/* Sources are compiled from this far down, so that #include "../../x.h" cannot reach the shared
 * temporary folder above, where anyone may put an x.h. */
enum { SCRATCH_DEPTH = 12 };

struct scratch {
    const char *root;
    const char *folder; /* at the bottom */
    int lock_fd;        /* while any process has it open, the folder is in use */
};

/* Returns 0 or a negative errno. When done, remove `root` and close `lock_fd`. It must be deep if a
 * source is to be put there, which costs milliseconds. */
int scratch_create(struct arena *arena, const char *temporary_folder, bool is_deep,
                   struct scratch *ret);
/* Removes the user's folders whose processes were killed before they could. */
void scratch_remove_abandoned(const char *temporary_folder);
const char *scratch_path(struct arena *arena, const struct scratch *scratch, const char *name);
