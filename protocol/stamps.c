#include "protocol/stamps.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>

#include "base/text.h"

enum { BATCH_SIZE = 2048, GROUP_BITS = 9, FILES_WORTH_AN_OPEN = 4 };

Wire__Stamp stamp_of(const struct stat *status)
{
    Wire__Stamp stamp = WIRE__STAMP__INIT;
    stamp.device = status->st_dev;
    stamp.inode = status->st_ino;
    stamp.size = (uint64_t)status->st_size;
    stamp.mtime_ns = timespec_ns(status->st_mtim);
    stamp.ctime_ns = timespec_ns(status->st_ctim);
    return stamp;
}

static bool is_same_file(const Wire__Stamp *a, const Wire__Stamp *b)
{
    return a && b && a->device == b->device && a->inode == b->inode;
}

bool stamp_equals(const Wire__Stamp *a, const Wire__Stamp *b)
{
    return is_same_file(a, b) && a->size == b->size && a->mtime_ns == b->mtime_ns &&
           a->ctime_ns == b->ctime_ns;
}

uint32_t stamp_mode(mode_t mode)
{
    return mode & (S_IFMT | S_IXUSR);
}

static int fresh_status(int folder_fd, const Wire__Input *input, struct stat *ret)
{
    /* NFS answers `stat` from its cache for up to a minute, but asks the server on `open`. */
    AUTO_CLOSE const int fd =
        input->on_network ? openat(folder_fd, input->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    return fd >= 0 ? fstat(fd, ret) : fstatat(folder_fd, input->path, ret, 0);
}

static bool leads_nowhere(int folder_fd, const char *path, int flags)
{
    struct stat status;
    /* Search paths often have folders that are closed to the user. */
    return fstatat(folder_fd, path, &status, flags) < 0 &&
           (errno == ENOENT || errno == ENOTDIR || errno == EACCES);
}

static bool names_are_absent(int folder_fd, const Wire__Input *input)
{
    char path[PATH_MAX];
    const size_t prefix = strlen(input->path) + 1;
    for (size_t i = 0; i < input->n_names; i++) {
        if (prefix + strlen(input->names[i]) >= sizeof path)
            return false;
        stpcpy(stpcpy(stpcpy(path, input->path), "/"), input->names[i]);
        if (!leads_nowhere(folder_fd, path, AT_SYMLINK_NOFOLLOW))
            return false;
    }
    return true;
}

bool stamps_match_input(int folder_fd, const Wire__Input *input)
{
    if (input->kind == WIRE__INPUT__KIND__DANGLING)
        return leads_nowhere(folder_fd, input->path, 0);
    const bool is_absence = input->kind == WIRE__INPUT__KIND__ABSENT;
    if (is_absence && !input->settled && !input->on_network)
        return names_are_absent(folder_fd, input);

    struct stat status;
    if (fresh_status(folder_fd, input, &status) < 0)
        return is_absence && names_are_absent(folder_fd, input);
    const Wire__Stamp now = stamp_of(&status);
    if (is_absence)
        return (input->settled && stamp_equals(&now, input->stamp)) ||
               names_are_absent(folder_fd, input);
    if (input->kind != WIRE__INPUT__KIND__PRESENT)
        return stamp_equals(&now, input->stamp);
    /* Which names are one file decides what `#pragma once` skips, and which -I is a duplicate. */
    return stamp_mode(status.st_mode) == input->mode && is_same_file(&now, input->stamp);
}

/* The length of the path's folder with its last slash, or 0 if it does not end in a name. */
static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? (size_t)(slash + 1 - path) : 0;
}

/* Cheap, because a collision only costs a file its short cut. */
static size_t group_of(const char *path)
{
    const size_t length = folder_length(path);
    uint64_t tail = 0;
    if (length >= sizeof tail)
        memcpy(&tail, path + length - sizeof tail, sizeof tail);
    return (size_t)((tail + length) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - GROUP_BITS));
}

/* Inputs that most likely share a folder, as a chain of their numbers from 1. */
struct group {
    uint16_t first;
    uint16_t count;
};

static bool group_matches(int folder_fd, Wire__Input *const *inputs, const uint16_t *next,
                          struct group group)
{
    char folder[PATH_MAX];
    const char *sample = inputs[group.first - 1]->path;
    const size_t length = group.count >= FILES_WORTH_AN_OPEN ? folder_length(sample) : 0;
    AUTO_CLOSE int near_fd = -1;
    if (length > 0 && length < sizeof folder) {
        *(char *)mempcpy(folder, sample, length) = '\0';
        near_fd = openat(folder_fd, folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    }
    for (uint16_t number = group.first; number > 0; number = next[number - 1]) {
        Wire__Input input = *inputs[number - 1];
        const bool is_near = near_fd >= 0 && folder_length(input.path) == length &&
                             memcmp(input.path, folder, length) == 0;
        input.path += is_near ? length : 0;
        if (!stamps_match_input(is_near ? near_fd : folder_fd, &input))
            return false;
    }
    return true;
}

/* Half of a `stat` is the walk to the file's folder, so files of one folder share that walk. */
static bool batch_matches(int folder_fd, Wire__Input *const *inputs, size_t count)
{
    struct group groups[1 << GROUP_BITS] = {0};
    uint16_t next[BATCH_SIZE];
    for (size_t i = count; i > 0; i--) {
        struct group *group = &groups[group_of(inputs[i - 1]->path)];
        next[i - 1] = group->first;
        *group = (struct group){(uint16_t)i, group->count + 1};
    }
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        if (groups[i].count > 0 && !group_matches(folder_fd, inputs, next, groups[i]))
            return false;
    return true;
}

bool stamps_match(int folder_fd, const Wire__Manifest *manifest)
{
    for (size_t done = 0; done < manifest->n_inputs; done += BATCH_SIZE) {
        const size_t left = manifest->n_inputs - done;
        if (!batch_matches(folder_fd, manifest->inputs + done,
                           left < BATCH_SIZE ? left : BATCH_SIZE))
            return false;
    }
    return true;
}

bool stamps_match_beside_program(const char *program_folder, const Wire__Manifest *manifest)
{
    const Wire__Input input = {.path = (char *)program_folder,
                               .n_names = manifest->n_absent_beside_program,
                               .names = manifest->absent_beside_program};
    return names_are_absent(AT_FDCWD, &input);
}

const char *stamps_folder_scope(struct arena *arena, const Wire__Request *request)
{
    if (*request->folder && !*request->program_folder)
        return request->folder;
    return arena_printf(arena, "%zu:%s%s", strlen(request->folder), request->folder,
                        request->program_folder);
}
