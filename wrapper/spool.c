#include "wrapper/spool.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/files.h"
#include "wrapper/failure.h"

struct spool spool_of_descriptor(struct arena *arena, int fd)
{
    if (fd < 0)
        fail(EXIT_FAILURE, "cannot open a file: %s", strerror(errno));
    return (struct spool){fd, arena_printf(arena, "/proc/self/fd/%d", fd)};
}

struct spool spool_create(struct arena *arena, const void *data, size_t size)
{
    const struct spool spool = spool_of_descriptor(arena, memfd_create("accd-cc", 0));
    const int r = fd_write_all(spool.fd, data, size);
    if (r < 0)
        fail(EXIT_FAILURE, "cannot hold a file in memory: %s", strerror(-r));
    lseek(spool.fd, 0, SEEK_SET);
    return spool;
}

struct spool spool_of_string(struct arena *arena, const char *string)
{
    return spool_create(arena, string, strlen(string));
}

struct text spool_read(struct arena *arena, struct spool spool)
{
    return spool_read_file(arena, spool.path);
}

struct text spool_read_file(struct arena *arena, const char *path)
{
    struct text content = {.arena = arena};
    const int r = equals(path, "-") ? fd_read_all(STDIN_FILENO, SIZE_MAX, &content)
                                    : file_read(path, SIZE_MAX, &content);
    if (r < 0)
        fail(EXIT_FAILURE, "cannot read %s: %s", path, strerror(-r));
    return content;
}

void spool_write_file(const char *path, const char *string)
{
    const int r = equals(path, "-") ? fd_write_all(STDOUT_FILENO, string, strlen(string))
                                    : file_write(path, string, strlen(string));
    if (r < 0)
        fail(EXIT_FAILURE, "cannot write %s: %s", path, strerror(-r));
}
