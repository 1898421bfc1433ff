/* What a process pays once: for loading the preload, for its first hit, and for a daemon. */
#include "bench/daemon.h"
#include "bench/parts/parts.h"
#include "bench/report.h"
#include "bench/shell.h"
#include "bench/tally.h"
#include "bench/timing.h"

enum { PROCESSES = 21, LATER_HITS = 20, EMPTY_PROCESSES = 501, ALLOWANCE_US = 1000 };

struct hit_times {
    double first, later;
};

static struct hit_times time_new_processes(enum input_id input, bool stops_daemon)
{
    int64_t first[PROCESSES];
    int64_t later[PROCESSES][LATER_HITS];
    const struct tally before = tally_read(WAY_PRELOAD);
    for (int i = 0; i < PROCESSES; i++) {
        if (stops_daemon)
            daemons_stop();
        struct client *client = client_start(WAY_PRELOAD, input);
        client_run(client, (struct order){.editions = 1, .least_runs = 1 + LATER_HITS});
        first[i] = client->times.items[0];
        memcpy(later[i], client->times.items + 1, sizeof later[i]);
        client_stop(client);
    }
    const size_t later_count = (size_t)PROCESSES * LATER_HITS;
    tally_expect(&before, PROCESSES + later_count, 0);
    return (struct hit_times){median_us(first, PROCESSES), median_us(*later, later_count)};
}

static void report_empty_process(void)
{
    int64_t times[2][EMPTY_PROCESSES];
    for (int i = 0; i < 2 * EMPTY_PROCESSES; i++) {
        preload_set(i % 2);
        const int64_t start = clock_ns(CLOCK_MONOTONIC);
        program_run(STRINGS("/bin/true"));
        times[i % 2][i / 2] = clock_ns(CLOCK_MONOTONIC) - start;
    }
    preload_set(false);
    report_row((struct row){"`/bin/true` under the preload", median_us(times[1], EMPTY_PROCESSES),
                            "without it", median_us(times[0], EMPTY_PROCESSES)});
}

void measure_starts(struct arena *arena)
{
    static const enum input_id inputs[] = {INPUT_BARE, INPUT_AMD_BARE};
    for (const enum input_id *input = inputs; input < inputs + COUNT_OF(inputs); input++) {
        if (!can_time(*input))
            continue;
        const char *title = input_title(*input);
        warm_cache(WAY_PRELOAD, *input, 1);
        const struct hit_times running = time_new_processes(*input, false);
        report_row((struct row){arena_printf(arena, "%s: in a new process", title),
                                running.first,
                                "its next hits",
                                running.later,
                                {MORE_THAN_PEER, ALLOWANCE_US}});
        const struct hit_times stopped = time_new_processes(*input, true);
        report_row((struct row){arena_printf(arena, "%s: with no daemon running", title),
                                stopped.first,
                                "plain compile",
                                time_repeats(WAY_PLAIN, *input),
                                {TIMES_BETTER, 1}});
    }
    report_empty_process();
}
