#include "remote/tool/trimming.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/text.h"
#include "remote/layout.h"
#include "remote/seal.h"

#define HEX_DIGITS "0123456789abcdef"
#define AUTO_CLOSEDIR __attribute__((cleanup(close_listing)))

enum { NAME_LENGTH = 2 * DIGEST_SIZE, LEFTOVER_AGE_MS = 60 * 60 * 1000 };

struct object {
    const char *folder;
    const char *name;
    uint64_t size;
    int64_t age_ms;
};

struct trimming {
    struct arena *arena;
    const struct trim_plan *plan;
    const char *root;
    int root_fd;
    int64_t now_ms;
    VECTOR(struct object) objects;
    struct trim_totals totals;
};

static void close_listing(DIR *const *listing)
{
    if (*listing)
        closedir(*listing);
}

/* Whoever can write to the store can put a link there, and root may be the one who trims. */
static int open_folder(const struct trimming *trimming, const char *name)
{
    return openat(trimming->root_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static void note_problem(struct trimming *trimming, const char *action, const char *path)
{
    if (!trimming->totals.problem)
        trimming->totals.problem = arena_printf(trimming->arena, "cannot %s %s/%s: %s", action,
                                                trimming->root, path, strerror(errno));
}

static bool remove_name(struct trimming *trimming, const char *folder, const char *name, int flags)
{
    AUTO_CLOSE const int fd = open_folder(trimming, folder);
    if (trimming->plan->is_dry_run || (fd >= 0 && unlinkat(fd, name, flags) == 0) ||
        errno == ENOENT)
        return true;
    note_problem(trimming, "remove", arena_printf(trimming->arena, "%s/%s", folder, name));
    return false;
}

static void look_at(struct trimming *trimming, const char *folder, int folder_fd, const char *name)
{
    struct stat status;
    if (strspn(name, HEX_DIGITS) != NAME_LENGTH ||
        fstatat(folder_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return;
    const char *suffix = name + NAME_LENGTH;
    const int64_t age_ms = trimming->now_ms - timespec_ns(status.st_mtim) / NS_PER_MS;
    const int64_t unread_ms = trimming->now_ms - timespec_ns(status.st_atim) / NS_PER_MS;
    if (!*suffix && S_ISREG(status.st_mode))
        PUSH(trimming->arena, trimming->objects,
             (struct object){folder, arena_strdup(trimming->arena, name), (uint64_t)status.st_size,
                             age_ms < unread_ms ? age_ms : unread_ms});
    else if (age_ms > LEFTOVER_AGE_MS &&
             starts_with_any(suffix,
                             STRINGS(LAYOUT_NOTE_SUFFIX, LAYOUT_CLAIM_SUFFIX, LAYOUT_DRAFT_SUFFIX)))
        trimming->totals.leftovers +=
            remove_name(trimming, folder, name, S_ISDIR(status.st_mode) ? AT_REMOVEDIR : 0);
}

static void list_key_folder(struct trimming *trimming, const char *folder)
{
    const int fd = open_folder(trimming, folder);
    AUTO_CLOSEDIR DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing && errno != ENOTDIR && errno != ELOOP)
        note_problem(trimming, "list", folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        look_at(trimming, folder, fd, entry->d_name);
}

static int compare_ages(const void *a, const void *b)
{
    const int64_t first = ((const struct object *)a)->age_ms;
    const int64_t second = ((const struct object *)b)->age_ms;
    return (first < second) - (first > second);
}

static void remove_oldest(struct trimming *trimming)
{
    struct trim_totals *totals = &trimming->totals;
    totals->kept = trimming->objects.count;
    FOR_EACH(object, trimming->objects)
        totals->kept_bytes += object->size;
    if (totals->kept > 0)
        qsort(trimming->objects.items, totals->kept, sizeof(struct object), compare_ages);
    FOR_EACH(object, trimming->objects) {
        const bool is_old =
            object->age_ms >= 0 && (uint64_t)object->age_ms >= trimming->plan->max_age_ms;
        if ((is_old || totals->kept_bytes > trimming->plan->max_size) &&
            remove_name(trimming, object->folder, object->name, 0)) {
            totals->removed++;
            totals->removed_bytes += object->size;
            totals->kept--;
            totals->kept_bytes -= object->size;
        }
    }
}

struct trim_totals trim_folder(struct arena *arena, const char *root, const struct trim_plan *plan)
{
    struct trimming trimming = {arena, plan, root, .now_ms = clock_ns(CLOCK_REALTIME) / NS_PER_MS};
    AUTO_CLOSEDIR DIR *listing = opendir(root);
    if (!listing) {
        note_problem(&trimming, "list", "");
        return trimming.totals;
    }
    trimming.root_fd = dirfd(listing);
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (strspn(entry->d_name, HEX_DIGITS) == SEAL_FOLDER_LENGTH &&
            !entry->d_name[SEAL_FOLDER_LENGTH])
            list_key_folder(&trimming, arena_strdup(arena, entry->d_name));
    remove_oldest(&trimming);
    return trimming.totals;
}
