/* A job's start on a node with an empty cache and no daemon. */
#include "bench/cpu_meter.h"
#include "bench/daemon.h"
#include "bench/parts/parts.h"
#include "bench/report.h"
#include "bench/tally.h"
#include "bench/timing.h"

enum {
    RANKS = 64,
    KERNELS = 20,
    /* Without accd each rank does the same work alone, so a few stand for all. */
    PLAIN_RANKS = 8,
    CPU_GOAL = 25,
};

static void run_ranks(enum way way, int count)
{
    struct client *ranks[RANKS];
    for (int i = 0; i < count; i++)
        ranks[i] = client_start(way, INPUT_ELEMENTWISE);
    for (int i = 0; i < count; i++)
        client_send(ranks[i], (struct order){.least_runs = KERNELS});
    for (int i = 0; i < count; i++)
        client_collect(ranks[i]);
    for (int i = 0; i < count; i++)
        client_stop(ranks[i]);
}

void measure_ranks(struct arena *arena)
{
    if (!can_time(INPUT_ELEMENTWISE))
        return;
    struct cpu_meter meter = cpu_meter_start();
    const bool is_exact = meter.counter >= 0;
    run_ranks(WAY_PLAIN, PLAIN_RANKS);
    const double plain = cpu_meter_stop(&meter) * RANKS / PLAIN_RANKS;

    const struct tally before = tally_read(WAY_PRELOAD);
    meter = cpu_meter_start();
    run_ranks(WAY_PRELOAD, RANKS);
    /* What the daemon goes on to do in the background counts too. */
    daemons_wait_until_idle();
    const double accd = cpu_meter_stop(&meter);

    const struct tally seen = tally_since(&before);
    tally_expect(&before, (uint64_t)RANKS * KERNELS - seen.misses, KERNELS);
    report_row((struct row){"compiles",
                            (double)seen.compiles,
                            "without accd",
                            RANKS * KERNELS,
                            {AT_MOST, KERNELS},
                            COUNT});
    report_row((struct row){is_exact ? "CPU time of the ranks, the daemon and its workers"
                                     : "CPU time of the machine",
                            accd,
                            arena_printf(arena, "without accd, from %d ranks", PLAIN_RANKS),
                            plain,
                            {TIMES_BETTER, CPU_GOAL}});
}
