/* Proof that timed runs were the hits or the misses that their row calls them. */
#pragma once

#include "bench/orders.h"

struct tally {
    enum way way;
    uint64_t hits, misses, bypasses, compiles;
};

/* The counters of the cache that `way` uses: ccache's, or those of the chosen daemon. */
struct tally tally_read(enum way way);
struct tally tally_since(const struct tally *before);
/* Ends the benchmark unless there have been at least this many of each since, no miss if none was
 * expected, and no bypass. A way without counters passes. */
void tally_expect(const struct tally *before, uint64_t hits, uint64_t misses);
