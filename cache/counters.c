#include "cache/counters.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

enum { FILE_SIZE = 4096 };
_Static_assert(sizeof(struct counters) <= FILE_SIZE, "the counters have outgrown their file");

static struct counters in_memory;

struct counters *counters_open(const char *folder)
{

    char path[PATH_MAX];
    if (!folder || snprintf(path, sizeof path, "%s/counters", folder) >= PATH_MAX)
        return &in_memory;
    AUTO_CLOSE const int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    /* Without reserved blocks, a full disk would raise SIGBUS on the first count. */
    if (fd < 0 || posix_fallocate(fd, 0, FILE_SIZE) != 0)
        return &in_memory;
    void *mapped = mmap(NULL, FILE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return mapped == MAP_FAILED ? &in_memory : mapped;
}

void counters_close(struct counters *counters)
{
    if (counters != &in_memory)
        munmap(counters, FILE_SIZE);
}

void counters_add(struct counters *counters, enum counter counter, int64_t amount)
{
    atomic_fetch_add_explicit(&counters->values[counter], amount, memory_order_relaxed);
}

uint64_t counters_get(const struct counters *counters, enum counter counter)
{
    const int64_t value = counters->values[counter];
    return value > 0 ? (uint64_t)value : 0;
}

const char *counter_name(enum counter counter)
{
#define NAME(name) #name,
    static const char *const names[] = {COUNTERS(NAME)};
#undef NAME
    return names[counter];
}
