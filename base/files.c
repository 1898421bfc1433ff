#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>

enum { READ_CHUNK = 4096, FOLDERS_OPEN_AT_ONCE = 16 };

int fd_read_all(int fd, size_t limit, struct text *content)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return -errno;
    if ((size_t)status.st_size > limit)
        return -EFBIG;
    text_reserve(content, (size_t)status.st_size + READ_CHUNK);
    for (;;) {
        char *room = text_reserve(content, READ_CHUNK);
        const ssize_t got =
            TEMP_FAILURE_RETRY(read(fd, room, content->capacity - content->length - 1));
        text_commit(content, got > 0 ? (size_t)got : 0);
        if (got <= 0)
            return got < 0 ? -errno : 0;
        if (content->length > limit)
            return -EFBIG;
    }
}

int fd_read_from_start(int fd, struct text *content)
{
    return lseek(fd, 0, SEEK_SET) < 0 ? -errno : fd_read_all(fd, SIZE_MAX, content);
}

int file_read(const char *path, size_t limit, struct text *content)
{
    AUTO_CLOSE const int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? -errno : fd_read_all(fd, limit, content);
}

int fd_write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t put = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
        if (put < 0)
            return -errno;
        done += (size_t)put;
    }
    return 0;
}

int file_write(const char *path, const void *data, size_t size)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return -errno;
    const int r = fd_write_all(fd, data, size);
    return close(fd) < 0 && r == 0 ? -errno : r;
}

int folder_create(const char *path)
{
    if (mkdir(path, 0700) == 0 || errno == EEXIST)
        return 0;
    char partial[PATH_MAX];
    if (errno != ENOENT || strlen(path) >= sizeof partial)
        return -errno;
    memcpy(partial, path, strlen(path) + 1);
    for (char *slash = partial; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(partial, 0700) < 0 && errno != EEXIST)
            return -errno;
    }
    return mkdir(path, 0700) == 0 || errno == EEXIST ? 0 : -errno;
}

int folder_create_private(const char *path)
{
    const int r = folder_create(path);
    if (r < 0)
        return r;
    /* With a slash at the end, lstat would follow a link. */
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s", path);
    for (size_t length = strlen(name); length > 1 && name[length - 1] == '/';)
        name[--length] = '\0';
    struct stat link;
    struct stat folder;
    if (lstat(name, &link) < 0 || stat(path, &folder) < 0)
        return -errno;
    if (!S_ISDIR(folder.st_mode))
        return -ENOTDIR;
    /* Whoever owns a link can point it somewhere else after this check. */
    const bool link_is_safe = link.st_uid == geteuid() || link.st_uid == 0;
    const bool is_private = folder.st_uid == geteuid() && !(folder.st_mode & (S_IWGRP | S_IWOTH));
    return link_is_safe && is_private ? 0 : -EPERM;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, FOLDERS_OPEN_AT_ONCE, FTW_DEPTH | FTW_PHYS);
}

char *path_folder(struct arena *arena, const char *path)
{
    return arena_strdup(arena, dirname(arena_strdup(arena, path)));
}

const char *path_absolute(struct arena *arena, const char *path)
{
    char folder[PATH_MAX];
    if (path[0] == '/' || !getcwd(folder, sizeof folder))
        return path;
    return arena_printf(arena, "%s/%s", folder, path);
}

const char *path_resolved(struct arena *arena, const char *path)
{
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? arena_strdup(arena, resolved) : NULL;
}

bool fd_is_on_network(int fd)
{
    static const uint32_t types[] = {
        NFS_SUPER_MAGIC, SMB_SUPER_MAGIC, AFS_SUPER_MAGIC, V9FS_MAGIC, 0x0bd00bd0, /* Lustre */
        0x47504653,                                                                /* GPFS */
        0x19830326,                                                                /* BeeGFS */
        0x00c36400,                                                                /* CephFS */
        0xaad7aaea,                                                                /* PanFS */
        0xff534d42,                                                                /* CIFS */
        0xfe534d42,                                                                /* SMB 2 */
        0x6b414653,                                                                /* kAFS */
        0x18031977,                                                                /* WekaFS */
        0x65735546, /* FUSE: sshfs, DAOS and others */
    };
    struct statfs status;
    if (fstatfs(fd, &status) < 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if ((uint32_t)status.f_type == types[i])
            return true;
    return false;
}
