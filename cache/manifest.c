#include "cache/manifest.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <uthash.h>

#include "base/files.h"
#include "cache/known_files.h"
#include "protocol/settle.h"
#include "protocol/stamps.h"

static bool has_digest(const Wire__Input *input)
{
    return input->kind == WIRE__INPUT__KIND__CONTENT || input->kind == WIRE__INPUT__KIND__LISTING;
}

static int digest_listing(int fd, struct digest *ret)
{
    struct dirent **entries;
    const int count = scandirat(fd, ".", &entries, NULL, alphasort);
    if (count < 0)
        return -errno;
    struct hasher hasher = hasher_start();
    for (int i = 0; i < count; i++) {
        hasher_add_string(&hasher, "entry", entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    *ret = hasher_finish(&hasher);
    return 0;
}

static int observe_digest(struct arena *arena, int fd, mode_t mode, Wire__Input *input)
{
    struct digest digest;
    int r = -EINVAL;
    if (input->kind == WIRE__INPUT__KIND__LISTING)
        r = digest_listing(fd, &digest);
    else if (S_ISREG(mode))
        r = digest_file(fd, &digest);
    if (r < 0)
        return r;
    input->digest = blob_copy(arena, blob_of(digest.bytes, DIGEST_SIZE));
    struct stat after;
    if (fstat(fd, &after) < 0)
        return -errno;
    const Wire__Stamp stamp = stamp_of(&after);
    return stamp_equals(&stamp, input->stamp) ? 0 : -EAGAIN;
}

int manifest_observe(struct arena *arena, int folder_fd, Wire__Input *input)
{
    if (input->kind == WIRE__INPUT__KIND__DANGLING)
        return 0;
    const int64_t now_ns = clock_ns(CLOCK_REALTIME);
    const int access = has_digest(input) ? O_RDONLY | O_NONBLOCK : O_PATH;
    AUTO_CLOSE const int fd = openat(folder_fd, input->path, access | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return -errno;
    input->stamp = ARENA_NEW(arena, Wire__Stamp, 1);
    *input->stamp = stamp_of(&status);

    input->on_network =
        fd_is_on_network(fd) && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
    input->settled = is_settled(input->stamp->ctime_ns, now_ns, input->on_network);
    if (input->kind == WIRE__INPUT__KIND__PRESENT)
        input->mode = stamp_mode(status.st_mode);
    return has_digest(input) ? observe_digest(arena, fd, status.st_mode, input) : 0;
}

bool manifest_link_same_files(struct arena *arena, Wire__Manifest *manifest)
{
    struct file {
        uint64_t identity[2];
        uint32_t number;
        UT_hash_handle hh;
    } *files = NULL;
    bool changed = false;
    for (size_t i = 0; i < manifest->n_inputs; i++) {
        Wire__Input *input = manifest->inputs[i];
        if (!input->stamp || input->kind == WIRE__INPUT__KIND__ABSENT)
            continue;
        struct file *file = ARENA_NEW(arena, struct file, 1);
        file->identity[0] = input->stamp->device;
        file->identity[1] = input->stamp->inode;
        file->number = (uint32_t)i + 1;
        struct file *first;
        HASH_FIND(hh, files, file->identity, sizeof file->identity, first);
        if (!first)
            HASH_ADD(hh, files, identity, sizeof file->identity, file);
        const uint32_t same_as = first ? first->number : 0;
        changed |= same_as != input->same_as;
        input->same_as = same_as;
    }
    HASH_CLEAR(hh, files);
    return changed;
}

static enum manifest_state verify_input(struct arena *arena, int folder_fd, Wire__Input *input,
                                        bool mtime_matters)
{
    if (stamps_match_input(folder_fd, input) && (input->settled || !has_digest(input)))
        return MANIFEST_CURRENT;
    const Wire__Input before = *input;
    if (input->kind == WIRE__INPUT__KIND__ABSENT || input->kind == WIRE__INPUT__KIND__DANGLING ||
        !before.stamp || manifest_observe(arena, folder_fd, input) < 0 ||
        input->mode != before.mode || !blob_equals(input->digest, before.digest))
        return MANIFEST_STALE;
    if (mtime_matters && input->stamp->mtime_ns != before.stamp->mtime_ns)
        return MANIFEST_STALE;
    const bool is_unchanged =
        stamp_equals(input->stamp, before.stamp) && input->settled == before.settled;
    return is_unchanged ? MANIFEST_CURRENT : MANIFEST_RESTAMPED;
}

enum manifest_state manifest_verify(struct arena *arena, int folder_fd, Wire__Manifest *manifest)
{
    enum manifest_state state = MANIFEST_CURRENT;
    for (size_t i = 0; i < manifest->n_inputs; i++) {
        const enum manifest_state one =
            verify_input(arena, folder_fd, manifest->inputs[i], manifest->mtimes_matter);
        if (one == MANIFEST_STALE)
            return one;
        if (one == MANIFEST_RESTAMPED)
            state = one;
    }
    if (state == MANIFEST_RESTAMPED && manifest_link_same_files(arena, manifest))
        return MANIFEST_STALE;
    return state;
}

void manifest_blank_stamps(struct arena *arena, Wire__Manifest *manifest)
{
    for (size_t i = 0; i < manifest->n_inputs; i++) {
        Wire__Input *input = manifest->inputs[i];
        Wire__Stamp blank = WIRE__STAMP__INIT;
        if (manifest->mtimes_matter && input->stamp)
            blank.mtime_ns = input->stamp->mtime_ns;
        input->stamp = ARENA_CLONE(arena, blank);
        input->settled = false;
        /* Until this machine has looked at the folder, it may be on a network. */
        input->on_network = input->kind == WIRE__INPUT__KIND__ABSENT;
    }
}

bool manifest_stamp_absence(struct arena *arena, int folder_fd, Wire__Input *input)
{
    /* A folder's stamp vouches for the names that are absent after it was taken. */
    Wire__Input fresh = *input;
    fresh.settled = false;
    manifest_observe(arena, folder_fd, &fresh);
    Wire__Input by_name = fresh;
    by_name.settled = false;
    if (!stamps_match_input(folder_fd, &by_name))
        return false;
    *input = fresh;
    return true;
}

static bool adopt_input(struct arena *arena, int folder_fd, Wire__Input *input, bool mtime_matters)
{
    const Wire__Input theirs = *input;
    if (input->kind == WIRE__INPUT__KIND__ABSENT || input->kind == WIRE__INPUT__KIND__DANGLING)
        return manifest_stamp_absence(arena, folder_fd, input);
    if (!has_digest(input) || !known_files_recall(arena, folder_fd, input)) {
        if (manifest_observe(arena, folder_fd, input) < 0)
            return false;
        known_files_note(input);
    }
    return input->mode == theirs.mode && blob_equals(input->digest, theirs.digest) &&
           (!mtime_matters || input->kind != WIRE__INPUT__KIND__CONTENT ||
            (theirs.stamp && input->stamp->mtime_ns == theirs.stamp->mtime_ns));
}

bool manifest_adopt(struct arena *arena, int folder_fd, Wire__Manifest *manifest)
{
    for (size_t i = 0; i < manifest->n_inputs; i++)
        if (!adopt_input(arena, folder_fd, manifest->inputs[i], manifest->mtimes_matter))
            return false;
    return !manifest_link_same_files(arena, manifest);
}

bool manifest_is_settled(const Wire__Manifest *manifest)
{
    for (size_t i = 0; i < manifest->n_inputs; i++)
        if (has_digest(manifest->inputs[i]) && !manifest->inputs[i]->settled)
            return false;
    return true;
}

struct digest manifest_facts(const Wire__Manifest *manifest)
{
    struct hasher hasher = hasher_start();
    hasher_add_string(&hasher, "folder", manifest->folder);
    for (size_t i = 0; i < manifest->n_absent_beside_program; i++)
        hasher_add_string(&hasher, "beside", manifest->absent_beside_program[i]);
    for (size_t i = 0; i < manifest->n_inputs; i++) {
        const Wire__Input *input = manifest->inputs[i];
        hasher_add_number(&hasher, "kind", input->kind);
        hasher_add_string(&hasher, "path", input->path);
        hasher_add(&hasher, "digest", input->digest.data, input->digest.len);
        hasher_add_number(&hasher, "mode", input->mode);
        hasher_add_number(&hasher, "same as", input->same_as);
        for (size_t j = 0; j < input->n_names; j++)
            hasher_add_string(&hasher, "name", input->names[j]);
    }
    return hasher_finish(&hasher);
}
