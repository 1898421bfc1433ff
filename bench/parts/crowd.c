/* Many clients that hit as fast as they can. */
#include "bench/machine.h"
#include "bench/parts/parts.h"
#include "bench/report.h"
#include "bench/tally.h"
#include "bench/timing.h"

enum {
    CLIENTS = 64,
    KERNELS = 20,
    COMPILERS = 2,
    DURATION_MS = 3000,
    MOST_COMPILES = 10000,
    RATE_GOAL = 20000,
    P99_GOAL_US = 10000,
};

struct outcome {
    double rate;
    double p99;
};

static struct outcome run_crowd(enum way way, unsigned kernels, int compiler_count)
{
    AUTO_ARENA struct arena arena = {0};
    struct client *clients[CLIENTS + COMPILERS];
    const int count = CLIENTS + compiler_count;
    for (int i = 0; i < count; i++) {
        clients[i] = client_start(way, INPUT_BARE);
        client_run(clients[i], (struct order){.least_runs = 1});
        clients[i]->times.count = 0;
    }

    const struct tally before = tally_read(way);
    const int64_t start = clock_ns(CLOCK_MONOTONIC);
    const int64_t until_ms = monotonic_ms() + DURATION_MS;
    /* The compiles start first, so that they run throughout. */
    for (int i = count - 1; i >= 0; i--)
        client_send(clients[i],
                    (struct order){.first_edition = i < CLIENTS ? 0 : new_editions(MOST_COMPILES),
                                   .editions = i < CLIENTS ? kernels : 0,
                                   .least_runs = 1,
                                   .until_ms = until_ms});
    int64_t end = start;
    uint64_t compiles = 0;
    sample_list times = {0};
    for (int i = 0; i < count; i++) {
        client_collect(clients[i]);
        if (i >= CLIENTS) {
            compiles += clients[i]->receipt.runs;
            continue;
        }
        FOR_EACH(time, clients[i]->times)
            PUSH(&arena, times, *time);
        end = clients[i]->receipt.finished_ns > end ? clients[i]->receipt.finished_ns : end;
    }
    tally_expect(&before, times.count, compiles);
    for (int i = 0; i < count; i++)
        client_stop(clients[i]);
    return (struct outcome){(double)times.count * NS_PER_SECOND / (double)(end - start),
                            percentile_us(times.items, times.count, 99)};
}

void measure_crowd(struct arena *arena)
{
    if (!can_time(INPUT_BARE))
        return;
    const char *peer = can_time_ccache() ? "ccache around nvcc" : NULL;
    struct outcome ccache = {0};
    if (peer) {
        warm_cache(WAY_CCACHE, INPUT_BARE, 1);
        ccache = run_crowd(WAY_CCACHE, 1, 0);
    }
    warm_cache(WAY_PRELOAD, INPUT_BARE, KERNELS);
    const struct outcome alone = run_crowd(WAY_PRELOAD, KERNELS, 0);
    const struct outcome busy = run_crowd(WAY_PRELOAD, KERNELS, COMPILERS);
    report_row((struct row){arena_printf(arena, "hits on %d cores", machine_cores()),
                            alone.rate,
                            peer,
                            ccache.rate,
                            {AT_LEAST, RATE_GOAL},
                            PER_SECOND});
    report_row(
        (struct row){arena_printf(arena, "99th percentile while %d more clients miss", COMPILERS),
                     busy.p99,
                     peer ? "ccache, with no misses" : NULL,
                     ccache.p99,
                     {AT_MOST, P99_GOAL_US}});
}
