#include "backends/scratch.h"

#include <errno.h>
#include <stdlib.h>

#include "base/files.h"

int scratch_create(struct arena *arena, const char *temporary_folder, struct scratch *ret)
{
    /* A batch job's TMPDIR may have been removed while the daemon lives on. */
    const char *parents[] = {temporary_folder, "/tmp"};
    const char *created = NULL;
    for (size_t i = 0; i < COUNT_OF(parents) && !created; i++)
        created = mkdtemp(arena_printf(arena, "%s/accd-work-XXXXXX", parents[i]));
    /* The recorder's paths are compared with this one, and compilers resolve links. */
    ret->folder = ret->root = created ? path_resolved(arena, created) : NULL;
    if (!ret->root)
        return -errno;
    for (int level = 0; level < SCRATCH_DEPTH; level++)
        ret->folder = arena_printf(arena, "%s/_", ret->folder);
    const int r = folder_create(ret->folder);
    if (r < 0)
        folder_remove(ret->root);
    return r;
}

const char *scratch_path(struct arena *arena, const struct scratch *scratch, const char *name)
{
    return arena_printf(arena, "%s/%s", scratch->folder, name);
}
