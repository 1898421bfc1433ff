#include "bench/tally.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>

#include "bench/daemon.h"
#include "bench/shell.h"
#include "cache/counters.h"

static uint64_t ccache_counter(const char *statistics, const char *label)
{
    const char *line = statistics ? strstr(statistics, label) : NULL;
    if (!line)
        errx(EXIT_FAILURE, "cannot read ccache's statistics");
    return strtoull(line + strlen(label), NULL, 10);
}

struct tally tally_read(enum way way)
{
    AUTO_ARENA struct arena arena = {0};
    if (way == WAY_CCACHE) {
        /* A hit after preprocessing is not ccache at its best, so it does not count. */
        const char *statistics = command_output(&arena, "ccache --print-stats");
        return (struct tally){way, ccache_counter(statistics, "\ndirect_cache_hit"),
                              ccache_counter(statistics, "\ncache_miss")};
    }
    struct counters *counters = counters_open(daemon_cache_folder());
    const struct tally tally = {
        way, counters_get(counters, COUNTER_hits), counters_get(counters, COUNTER_misses),
        counters_get(counters, COUNTER_bypasses), counters_get(counters, COUNTER_compiles)};
    counters_close(counters);
    return tally;
}

struct tally tally_since(const struct tally *before)
{
    const struct tally now = tally_read(before->way);
    return (struct tally){now.way, now.hits - before->hits, now.misses - before->misses,
                          now.bypasses - before->bypasses, now.compiles - before->compiles};
}

void tally_expect(const struct tally *before, uint64_t hits, uint64_t misses)
{
    if (before->way == WAY_PLAIN || before->way == WAY_VENDOR_CACHE || before->way == WAY_DRIVER)
        return;
    const struct tally seen = tally_since(before);
    if (seen.hits < hits || seen.misses < misses || (seen.misses && !misses) || seen.bypasses)
        errx(EXIT_FAILURE,
             "expected %" PRIu64 " hits and %" PRIu64 " misses, but %s counted %" PRIu64
             " and %" PRIu64 ", and %" PRIu64 " bypasses",
             hits, misses, seen.way == WAY_CCACHE ? "ccache" : "accd", seen.hits, seen.misses,
             seen.bypasses);
}
