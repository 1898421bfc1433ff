#include "backends/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/files.h"

#define NAME_PREFIX "accd-work-"

int scratch_create(struct arena *arena, const char *temporary_folder, bool is_deep,
                   struct scratch *ret)
{
    /* A batch job's TMPDIR may have been removed while the daemon lives on. */
    const char *parents[] = {temporary_folder, "/tmp"};
    const char *created = NULL;
    for (size_t i = 0; i < COUNT_OF(parents) && !created; i++)
        created = mkdtemp(arena_printf(arena, "%s/" NAME_PREFIX "XXXXXX", parents[i]));
    /* The recorder's paths are compared with this one, and compilers resolve links. */
    ret->folder = ret->root = created ? path_resolved(arena, created) : NULL;
    if (!ret->root)
        return -errno;
    AUTO_CLOSE int lock_fd = open(ret->root, O_RDONLY | O_CLOEXEC);
    if (lock_fd >= 0)
        flock(lock_fd, LOCK_SH);
    for (int level = 0; level < (is_deep ? SCRATCH_DEPTH : 1); level++)
        ret->folder = arena_printf(arena, "%s/_", ret->folder);
    const int r = lock_fd < 0 ? -errno : folder_create(ret->folder);
    if (r < 0)
        folder_remove(ret->root);
    else
        ret->lock_fd = take_fd(&lock_fd);
    return r;
}

/* A folder is locked before it gets any content. On a network, the lock may be another node's. */
static bool is_abandoned(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_uid == geteuid() && !fd_is_on_network(fd) &&
           faccessat(fd, "_", F_OK, 0) == 0 && flock(fd, LOCK_EX | LOCK_NB) == 0;
}

void scratch_remove_abandoned(const char *temporary_folder)
{
    AUTO_ARENA struct arena arena = {0};
    DIR *folder = opendir(temporary_folder);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (!starts_with(entry->d_name, NAME_PREFIX))
            continue;
        const char *path = arena_printf(&arena, "%s/%s", temporary_folder, entry->d_name);
        AUTO_CLOSE const int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (fd >= 0 && is_abandoned(fd))
            folder_remove(path);
    }
    if (folder)
        closedir(folder);
}

const char *scratch_path(struct arena *arena, const struct scratch *scratch, const char *name)
{
    return arena_printf(arena, "%s/%s", scratch->folder, name);
}
