#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/files.h"

static bool already_holds(struct arena *arena, const char *path, const void *data, size_t size)
{
    struct text present = {.arena = arena};
    return file_read(path, size, &present) == 0 && present.length == size &&
           memcmp(present.data, data, size) == 0;
}

const char *output_replaceable(struct arena *arena, const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return path;
    return S_ISREG(status.st_mode) ? path_resolved(arena, path) : NULL;
}

const char *output_draft(struct arena *arena, const char *path)
{
    return arena_printf(arena, "%s/.accd-%d-%" PRIx64, path_folder(arena, path), getpid(),
                        (uint64_t)clock_ns(CLOCK_REALTIME));
}

int output_write(const char *path, const void *data, size_t size)
{
    if (equals(path, "-"))
        return fd_write_all(STDOUT_FILENO, data, size);
    AUTO_ARENA struct arena arena = {0};
    const char *resolved = output_replaceable(&arena, path);
    if (!resolved)
        return file_write(path, data, size);
    path = resolved;

    /* Replacing a file makes ext4 flush it, which would cost more than the rest of a hit. */
    if (already_holds(&arena, path, data, size) && utimensat(AT_FDCWD, path, NULL, 0) == 0)
        return 0;
    /* Ranks may write one file at once, and a process may have the old module mapped. */
    const char *draft = output_draft(&arena, path);
    int r = file_write(draft, data, size);
    if (r == 0 && rename(draft, path) < 0)
        r = -errno;
    if (r < 0)
        unlink(draft);
    return r;
}

bool output_would_replace(const char *path, const char *input)
{
    struct stat a;
    struct stat b;
    return stat(path, &a) == 0 && S_ISREG(a.st_mode) && stat(input, &b) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

void output_message(const char *message)
{
    AUTO_ARENA struct arena arena = {0};
    fputs(string_inert(&arena, message, "\n\t"), stderr);
}

int output_finish(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    perror("accdctl: cannot write the output");
    return EXIT_FAILURE;
}

const char *size_text(struct arena *arena, uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    return arena_printf(arena, "%.*f %s", unit > 0, amount, units[unit]);
}
