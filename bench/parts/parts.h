/* The parts of the benchmark. Each starts with an empty cache and no daemon, and reports its rows.
 */
#pragma once

#include "base/arena.h"

/* X(name, heading), in the order of a whole run. */
#define PARTS(X)                                            \
    X(hits, "Hits through the preload")                     \
    X(starts, "The first hit")                              \
    X(misses, "Misses through the preload")                 \
    X(ranks, "64 cold ranks that want the same 20 kernels") \
    X(cluster, "A store that nodes share")                  \
    X(crowd, "64 clients hitting")                          \
    X(entries, "A cache of 1,000,000 entries")              \
    X(directives, "`libaccd` and `accdctl compile`")        \
    X(links, "nvJitLink through the preload")               \
    X(gpu, "NVIDIA's own caches")                           \
    X(openacc, "`accd-cc`")

#define DECLARE(name, heading) void measure_##name(struct arena *arena);
PARTS(DECLARE)
#undef DECLARE
