/* The hooks below define libc's own names, which these would rename or wrap. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include "backends/recorder.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

#include "base/util.h"
#include "protocol/settle.h"

static char log_path[PATH_MAX];
static bool skips_byte_order_marks;

/* libc's function of this name. */
#define REAL(name)                                              \
    ({                                                          \
        static __typeof__(name) *real;                          \
        if (!real)                                              \
            real = (__typeof__(name) *)dlsym(RTLD_NEXT, #name); \
        real;                                                   \
    })

uint64_t accd_recorder_checksum(int fd)
{
    uint64_t checksum = FNV_START;
    char chunk[4096];
    ssize_t got;
    for (off_t at = 0; (got = pread(fd, chunk, sizeof chunk, at)) > 0; at += got)
        checksum = fnv_add(checksum, chunk, (size_t)got);
    return checksum;
}

/* The log is opened each time, since the compiler's processes may close any descriptor. */
static void append(const struct record *record, const char *path)
{
    struct {
        struct record record;
        char path[2 * PATH_MAX];
    } entry;
    entry.record = *record;
    memcpy(entry.path, path, record->path_size);
    const size_t size = sizeof entry.record + record->path_size;
    AUTO_CLOSE const int fd = REAL(open)(log_path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0 || write(fd, &entry, size) != (ssize_t)size)
        unlink(log_path);
}

static bool is_absence(int error)
{
    return error == ENOENT || error == ENOTDIR;
}

/* `opened_fd` is the result of an open, or -1. */
static void note(enum access access, int folder_fd, const char *path, bool failed, int opened_fd)
{
    const int error = errno;
    if (!log_path[0] || !path || !*path || strlen(path) >= PATH_MAX)
        return;
    struct record record = {.access = access, .error = failed ? error : 0};
    /* A look that fails, as readlink does on a plain file, may still have found something. */
    if (!failed || (access == ACCESS_LOOK && !is_absence(error)))
        record.error = (opened_fd >= 0 ? fstat(opened_fd, &record.status)
                                       : REAL(fstatat)(folder_fd, path, &record.status, 0)) < 0
                           ? errno
                           : 0;
    record.has_checksum =
        access == ACCESS_READ && !record.error && S_ISREG(record.status.st_mode) &&
        record.status.st_nlink > 0 &&
        !is_settled(timespec_ns(record.status.st_ctim), clock_ns(CLOCK_REALTIME), true);
    if (record.has_checksum)
        record.checksum = accd_recorder_checksum(opened_fd);

    char whole[2 * PATH_MAX];
    ssize_t prefix = 0;
    if (folder_fd != AT_FDCWD && *path != '/') {
        char link[32];
        snprintf(link, sizeof link, "/proc/self/fd/%d", folder_fd);
        if ((prefix = REAL(readlink)(link, whole, PATH_MAX - 1)) < 0) {
            record.access = ACCESS_UNTRACEABLE;
            prefix = 0;
        }
        whole[prefix++] = '/';
    }
    record.path_size = (uint32_t)(stpcpy(whole + prefix, path) - whole) + 1;
    append(&record, whole);
    errno = error;
}

static int looked(int folder_fd, const char *path, int result)
{
    note(ACCESS_LOOK, folder_fd, path, result < 0, -1);
    return result;
}

static int opened(int folder_fd, const char *path, int flags, int fd)
{
    const enum access access = (flags & O_ACCMODE) != O_RDONLY || flags & O_CREAT ? ACCESS_WRITE
                               : flags & O_PATH                                   ? ACCESS_LOOK
                                                                                  : ACCESS_READ;
    note(access, folder_fd, path, fd < 0, fd);
    return fd;
}

static FILE *opened_stream(const char *path, const char *mode, FILE *stream)
{
    const bool only_reads = mode[0] == 'r' && !strchr(mode, '+');
    const int fd =
        opened(AT_FDCWD, path, only_reads ? O_RDONLY : O_RDWR, stream ? fileno(stream) : -1);
    char start[3];
    if (stream && only_reads && skips_byte_order_marks && pread(fd, start, 3, 0) == 3 &&
        memcmp(start, "\xef\xbb\xbf", 3) == 0)
        fseek(stream, 3, SEEK_SET);
    return stream;
}

/* Logs the places where a search of a list of folders for `name` would look, and what it finds. */
static void log_search(const char *folders, const char *name, enum access use)
{
    if (strchr(name, '/'))
        note(use, AT_FDCWD, name, false, -1);
    while (folders && *folders && !strchr(name, '/')) {
        char path[PATH_MAX];
        const size_t length = strcspn(folders, ":");
        snprintf(path, sizeof path, "%.*s/%s", (int)length, folders, name);
        if (access(path, F_OK) == 0 && REAL(access)(path, X_OK) == 0) {
            note(use, AT_FDCWD, path, false, -1);
            return;
        }
        folders += length + (folders[length] == ':');
    }
}

void accd_recorder_log_program(const char *path)
{
    note(ACCESS_RUN, AT_FDCWD, path, false, -1);
}

struct library_walk {
    size_t seen;
    size_t skipped;
};

static int visit_library(struct dl_phdr_info *library, size_t size, void *data)
{
    (void)size;
    struct library_walk *walk = data;
    if (++walk->seen > walk->skipped && strchr(library->dlpi_name, '/')) {
        log_search(getenv("LD_LIBRARY_PATH"), basename(library->dlpi_name), ACCESS_LOOK);
        accd_recorder_log_program(library->dlpi_name);
    }
    return 0;
}

size_t accd_recorder_count_libraries(void)
{
    struct library_walk walk = {0, SIZE_MAX};
    dl_iterate_phdr(visit_library, &walk);
    return walk.seen;
}

void accd_recorder_log_libraries(size_t count)
{
    dl_iterate_phdr(visit_library, &(struct library_walk){0, count});
}

void accd_recorder_log_to(const char *path)
{
    snprintf(log_path, sizeof log_path, "%s", path ? path : "");
}

void accd_recorder_skip_byte_order_marks(bool skips)
{
    skips_byte_order_marks = skips;
}

static size_t libraries_at_start;

__attribute__((constructor)) static void start_when_preloaded(void)
{
    accd_recorder_log_to(getenv(RECORDER_LOG_VARIABLE));
    if (!log_path[0])
        return;
    /* For a script, these are the script and its interpreter. */
    char program[PATH_MAX] = "";
    accd_recorder_log_program((const char *)getauxval(AT_EXECFN)); /* NOLINT(*-int-to-ptr) */
    if (REAL(readlink)("/proc/self/exe", program, sizeof program - 1) > 0)
        accd_recorder_log_program(program);
    accd_recorder_log_libraries(0);
    libraries_at_start = accd_recorder_count_libraries();
}

__attribute__((destructor)) static void log_plugins(void)
{
    if (libraries_at_start > 0)
        accd_recorder_log_libraries(libraries_at_start);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): these are libc's names */
#define MODE_AFTER(flags)                                                                   \
    ({                                                                                      \
        va_list rest;                                                                       \
        va_start(rest, flags);                                                              \
        const mode_t mode =                                                                 \
            flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0; \
        va_end(rest);                                                                       \
        mode;                                                                               \
    })

/* `bits` is empty or 64. Programs built before glibc 2.33 call the __xstat family. */
#define DEFINE_HOOKS(bits)                                                                    \
    int openat##bits(int folder_fd, const char *path, int flags, ...)                         \
    {                                                                                         \
        return opened(folder_fd, path, flags,                                                 \
                      REAL(openat)(folder_fd, path, flags, MODE_AFTER(flags)));               \
    }                                                                                         \
    int open##bits(const char *path, int flags, ...)                                          \
    {                                                                                         \
        return openat(AT_FDCWD, path, flags, MODE_AFTER(flags));                              \
    }                                                                                         \
    int creat##bits(const char *path, mode_t mode)                                            \
    {                                                                                         \
        return open(path, O_WRONLY | O_CREAT | O_TRUNC, mode);                                \
    }                                                                                         \
    int __open##bits##_2(const char *path, int flags);                                        \
    int __open##bits##_2(const char *path, int flags)                                         \
    {                                                                                         \
        return open(path, flags);                                                             \
    }                                                                                         \
    int __openat##bits##_2(int folder_fd, const char *path, int flags);                       \
    int __openat##bits##_2(int folder_fd, const char *path, int flags)                        \
    {                                                                                         \
        return openat(folder_fd, path, flags);                                                \
    }                                                                                         \
    FILE *fopen##bits(const char *path, const char *mode)                                     \
    {                                                                                         \
        return opened_stream(path, mode, REAL(fopen)(path, mode));                            \
    }                                                                                         \
    FILE *freopen##bits(const char *path, const char *mode, FILE *stream)                     \
    {                                                                                         \
        return opened_stream(path, mode, REAL(freopen)(path, mode, stream));                  \
    }                                                                                         \
    int fstatat##bits(int folder_fd, const char *path, struct stat##bits *ret, int flags)     \
    {                                                                                         \
        return looked(folder_fd, path, REAL(fstatat##bits)(folder_fd, path, ret, flags));     \
    }                                                                                         \
    int __fxstatat##bits(int version, int folder_fd, const char *path, void *ret, int flags); \
    int __fxstatat##bits(int version, int folder_fd, const char *path, void *ret, int flags)  \
    {                                                                                         \
        (void)version;                                                                        \
        return fstatat##bits(folder_fd, path, ret, flags);                                    \
    }                                                                                         \
    DEFINE_STAT_HOOKS(stat##bits, __xstat##bits, bits, 0)                                     \
    DEFINE_STAT_HOOKS(lstat##bits, __lxstat##bits, bits, AT_SYMLINK_NOFOLLOW)

#define DEFINE_STAT_HOOKS(name, old_name, bits, flags)      \
    int name(const char *path, struct stat##bits *ret)      \
    {                                                       \
        return fstatat##bits(AT_FDCWD, path, ret, flags);   \
    }                                                       \
    int old_name(int version, const char *path, void *ret); \
    int old_name(int version, const char *path, void *ret)  \
    {                                                       \
        (void)version;                                      \
        return name(path, ret);                             \
    }

DEFINE_HOOKS()
DEFINE_HOOKS(64)

char *__realpath_chk(const char *path, char *ret, size_t size);
char *__realpath_chk(const char *path, char *ret, size_t size)
{
    (void)size;
    return realpath(path, ret);
}
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

int statx(int folder_fd, const char *path, int flags, unsigned mask, struct statx *ret)
{
    return looked(folder_fd, path, REAL(statx)(folder_fd, path, flags, mask, ret));
}

int access(const char *path, int mode)
{
    return looked(AT_FDCWD, path, REAL(access)(path, mode));
}

int faccessat(int folder_fd, const char *path, int mode, int flags)
{
    return looked(folder_fd, path, REAL(faccessat)(folder_fd, path, mode, flags));
}

int eaccess(const char *path, int mode)
{
    return faccessat(AT_FDCWD, path, mode, AT_EACCESS);
}

int euidaccess(const char *path, int mode)
{
    return eaccess(path, mode);
}

ssize_t readlink(const char *path, char *ret, size_t size)
{
    return looked(AT_FDCWD, path, (int)REAL(readlink)(path, ret, size));
}

char *realpath(const char *path, char *ret)
{
    char *resolved = REAL(realpath)(path, ret);
    looked(AT_FDCWD, path, resolved ? 0 : -1);
    return resolved;
}

char *canonicalize_file_name(const char *path)
{
    return realpath(path, NULL);
}

DIR *opendir(const char *path)
{
    DIR *folder = REAL(opendir)(path);
    note(ACCESS_LIST, AT_FDCWD, path, !folder, -1);
    return folder;
}

int chdir(const char *path)
{
    note(ACCESS_UNTRACEABLE, AT_FDCWD, path, false, -1);
    return REAL(chdir)(path);
}

int execve(const char *path, char *const arguments[], char *const environment[])
{
    note(ACCESS_START, AT_FDCWD, path, false, -1);
    return REAL(execve)(path, arguments, environment);
}

int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

int posix_spawn(pid_t *ret, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const arguments[],
                char *const environment[])
{
    note(ACCESS_START, AT_FDCWD, path, false, -1);
    return REAL(posix_spawn)(ret, path, actions, attributes, arguments, environment);
}

int execvp(const char *name, char *const arguments[])
{
    log_search(getenv("PATH"), name, ACCESS_START);
    return REAL(execvp)(name, arguments);
}

int posix_spawnp(pid_t *ret, const char *name, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, char *const arguments[],
                 char *const environment[])
{
    log_search(getenv("PATH"), name, ACCESS_START);
    return REAL(posix_spawnp)(ret, name, actions, attributes, arguments, environment);
}
