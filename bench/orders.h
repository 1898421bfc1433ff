/* What the benchmark and the clients that it starts say to each other, over a pair of pipes.
 *
 * A client is started with a way and an input. It loads its library and sends one byte, or exits
 * if it cannot. It then answers each order with a receipt and the time of each run. */
#pragma once

#include "base/util.h"

#define INSTALLED_BENCH_CLIENT "lib/accd-bench-client"

/* The vendor's library is NVRTC, hiprtc or nvJitLink, as the input demands. */
enum way {
    WAY_PLAIN,        /* the vendor's library, with its own cache switched off */
    WAY_VENDOR_CACHE, /* the same, with that cache */
    WAY_PRELOAD,      /* the same, under the preload */
    WAY_LIBACCD,
    WAY_ACCDCTL,
    WAY_CCACHE,
    WAY_DRIVER, /* the driver's linker, with its JIT cache */
};

struct order {
    unsigned first_edition;
    unsigned editions; /* to go round; with 0, each run takes the next */
    unsigned least_runs;
    bool is_compared; /* fixes the compiler's seed, and fetches the log too */
    int64_t until_ms; /* on the monotonic clock */
};

struct receipt {
    uint64_t runs;
    int64_t finished_ns;
    /* Hashes of what the last run gave. */
    uint64_t output;
    uint64_t log;
};
