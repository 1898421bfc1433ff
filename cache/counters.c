#include "cache/counters.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

enum { FILE_SIZE = sizeof(struct counters), DAY_COUNT_BITS = 44 };
_Static_assert((int)COUNTER_COUNT <= COUNTER_ROOM, "the counters have outgrown their room");

#define DAY_COUNT_MASK ((UINT64_C(1) << DAY_COUNT_BITS) - 1)

static struct counters in_memory;

struct counters *counters_open(const char *folder)
{
    char path[PATH_MAX];
    if (!folder || snprintf(path, sizeof path, "%s/" COUNTERS_FILE_NAME, folder) >= PATH_MAX)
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

static uint64_t count_on_day(uint64_t cell, int64_t day)
{
    return cell >> DAY_COUNT_BITS == (uint64_t)day ? cell & DAY_COUNT_MASK : 0;
}

static void add_to_today(struct counters *counters, enum counter outcome, int64_t amount)
{
    const int64_t day = time(NULL) / SECONDS_PER_DAY;
    _Atomic uint64_t *cell = &counters->days[day % DAYS_KEPT][outcome - FIRST_OUTCOME];
    uint64_t old = *cell;
    int64_t count;
    do
        count = (int64_t)count_on_day(old, day) + amount;
    while (count >= 0 && !atomic_compare_exchange_weak(
                             cell, &old, (uint64_t)day << DAY_COUNT_BITS | (uint64_t)count));
}

void counters_add(struct counters *counters, enum counter counter, int64_t amount)
{
    atomic_fetch_add_explicit(&counters->values[counter], amount, memory_order_relaxed);
    if ((unsigned)counter - FIRST_OUTCOME < OUTCOME_COUNT)
        add_to_today(counters, counter, amount);
}

uint64_t counters_get(const struct counters *counters, enum counter counter)
{
    const int64_t value = counters->values[counter];
    return value > 0 ? (uint64_t)value : 0;
}

const char *counter_name(enum counter counter)
{
#define NAME(name, meaning) #name,
    static const char *const names[] = {COUNTERS(NAME)};
#undef NAME
    return names[counter];
}

void counters_zero(struct counters *counters)
{
    for (size_t i = 0; i < COUNTER_ROOM; i++)
        counters->values[i] = 0;
    for (size_t outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        counters->latencies[outcome].sum_us = 0;
        for (size_t i = 0; i < LATENCY_BUCKETS; i++)
            counters->latencies[outcome].buckets[i] = 0;
        for (size_t i = 0; i < DAYS_KEPT; i++)
            counters->days[i][outcome] = 0;
    }
    counters->zeroed_at = time(NULL);
}

uint64_t counters_get_on_day(const struct counters *counters, enum counter outcome, int64_t day)
{
    return count_on_day(counters->days[day % DAYS_KEPT][outcome - FIRST_OUTCOME], day);
}

void counters_add_latency(struct counters *counters, enum counter outcome, int64_t microseconds)
{
    uint64_t leading = (uint64_t)microseconds;
    size_t doublings = 0;
    for (; leading / 2 >= LATENCY_STEPS; leading /= 2)
        doublings++;
    const size_t bucket = doublings * LATENCY_STEPS + leading;
    struct latencies *latencies = &counters->latencies[outcome - FIRST_OUTCOME];
    latencies->sum_us += microseconds;
    latencies->buckets[bucket < LATENCY_BUCKETS ? bucket : LATENCY_BUCKETS - 1]++;
}

uint64_t latency_bucket_start(size_t bucket)
{
    if (bucket < LATENCY_STEPS)
        return bucket;
    return (uint64_t)(LATENCY_STEPS + bucket % LATENCY_STEPS) << (bucket / LATENCY_STEPS - 1);
}
