#include "inspect/users.h"

#include <dirent.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/text.h"
#include "cache/schema.h"

/* No true count comes near it, and the sum over all users cannot overflow. */
#define VALUE_LIMIT (INT64_C(1) << 46)

/* A hard link to another's file has that owner. */
static bool is_own_file(const struct stat *status, uid_t uid)
{
    return S_ISREG(status->st_mode) && status->st_uid == uid;
}

static void read_counters(int folder_fd, struct user *user)
{
    /* The type is checked before a real open, which a FIFO or a lease could block. */
    AUTO_CLOSE const int place =
        openat(folder_fd, COUNTERS_FILE_NAME, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (place < 0 || fstat(place, &status) < 0 || !is_own_file(&status, user->uid))
        return;
    AUTO_ARENA struct arena arena = {0};
    AUTO_CLOSE const int fd =
        open(arena_printf(&arena, "/proc/self/fd/%d", place), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    int64_t values[COUNTER_COUNT] = {0};
    if (fd < 0 || read(fd, values, sizeof values) < 0)
        return;
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        user->values[i] = values[i] > 0 && values[i] < VALUE_LIMIT ? (uint64_t)values[i] : 0;
}

static bool survey_user(struct arena *arena, int caches_fd, const char *name, struct user *ret)
{
    AUTO_CLOSE const int fd =
        openat(caches_fd, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || !equals(name, arena_printf(arena, "%u", status.st_uid)))
        return false;
    const struct passwd *account = getpwuid(status.st_uid);
    *ret = (struct user){status.st_uid, arena_strdup(arena, account ? account->pw_name : name)};
    read_counters(fd, ret);
    for (const char *const *suffix = STRINGS("", "-wal", ".damaged"); *suffix; suffix++)
        if (fstatat(fd, arena_printf(arena, SCHEMA_FILE_NAME "%s", *suffix), &status,
                    AT_SYMLINK_NOFOLLOW) == 0 &&
            is_own_file(&status, ret->uid))
            ret->disk_bytes += (uint64_t)status.st_blocks * S_BLKSIZE;
    return true;
}

user_list users_survey(struct arena *arena, const struct settings *settings)
{
    user_list users = {0};
    AUTO_CLOSE const int fd =
        geteuid() == 0 ? open(settings->system_cache_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    struct stat status;
    struct dirent **entries;
    const int count = fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == 0 &&
                              !(status.st_mode & (S_IWGRP | S_IWOTH))
                          ? scandirat(fd, ".", &entries, NULL, versionsort)
                          : -1;
    for (int i = 0; i < count; i++) {
        struct user user;
        if (survey_user(arena, fd, entries[i]->d_name, &user))
            PUSH(arena, users, user);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    return users;
}
