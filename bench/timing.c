#include "bench/timing.h"

#include <err.h>
#include <stdlib.h>

#include "bench/daemon.h"
#include "bench/report.h"
#include "bench/tally.h"

enum {
    LEAST_RUNS = 5,
    REPEATS_MS = 700,
    MISSES_MS = 1500,
    /* The daemon prepares for a prefix of includes only once it has seen it again. */
    WARM_UP_KERNELS = 3,
    EDITIONS_FOR_HITS = 1000,
    /* ccache does not trust a source of the current second, and accd one that is newer still. */
    SOURCE_SETTLE_MS = 1100,
};

bool can_time(enum input_id input)
{
    const char *lack = input_prepare(input);
    if (!lack && !client_can_start(WAY_PLAIN, input))
        lack = input_is_for_amd(input) ? "there is no hiprtc" : "NVIDIA's library is missing";
    if (lack)
        report_skip(input_title(input), lack);
    return !lack;
}

bool can_time_ccache(void)
{
    const bool is_here = client_can_start(WAY_CCACHE, INPUT_BARE);
    if (!is_here)
        report_skip("ccache", "it or nvcc is missing");
    return is_here;
}

unsigned new_editions(unsigned count)
{
    static unsigned next = EDITIONS_FOR_HITS;
    next += count;
    return next - count;
}

void warm_cache(enum way way, enum input_id input, unsigned editions)
{
    struct client *client = client_start(way, input);
    const struct order each_once = {.editions = editions, .least_runs = editions};
    client_run(client, each_once);
    if (way == WAY_CCACHE)
        usleep(SOURCE_SETTLE_MS * 1000);
    daemons_wait_until_idle();
    client_run(client, each_once);
    client_stop(client);
}

void run_hits(struct client *client, enum way way, unsigned editions, int duration_ms)
{
    const struct tally before = tally_read(way);
    client_run(client, (struct order){.editions = editions,
                                      .least_runs = LEAST_RUNS,
                                      .until_ms = monotonic_ms() + duration_ms});
    tally_expect(&before, client->receipt.runs, 0);
}

double time_repeats(enum way way, enum input_id input)
{
    if (way != WAY_PLAIN)
        warm_cache(way, input, 1);
    /* The median leaves out the process's first run. */
    struct client *client = client_start(way, input);
    run_hits(client, way, 1, REPEATS_MS);
    const double median = client_median_us(client);
    client_stop(client);
    return median;
}

/* One side of a comparison of misses. */
struct contender {
    enum way way;
    enum input_id input;
    struct client *client; /* NULL if each run has its own */
    struct receipt receipt;
};

static int64_t compile_once(struct contender *side, unsigned edition)
{
    const int64_t start = clock_ns(CLOCK_MONOTONIC);
    struct client *client = side->client ? side->client : client_start(side->way, side->input);
    client_run(client,
               (struct order){.first_edition = edition, .least_runs = 1, .is_compared = true});
    side->receipt = client->receipt;
    if (side->client)
        return client->times.items[client->times.count - 1];
    client_stop(client);
    return clock_ns(CLOCK_MONOTONIC) - start;
}

static void check_same_results(const struct contender *accd, const struct contender *plain)
{
    /* The other ways apply the directives, which the plain compile ignores. */
    if (accd->way != WAY_PRELOAD)
        return;
    if (accd->receipt.output != plain->receipt.output)
        errx(EXIT_FAILURE, "%s: the bytes are not the plain compile's", input_title(accd->input));
    if (accd->receipt.log != plain->receipt.log)
        errx(EXIT_FAILURE, "%s: the log is not the plain compile's", input_title(accd->input));
}

struct miss_times time_misses(enum way way, enum input_id input, enum process_use use)
{
    AUTO_ARENA struct arena arena = {0};
    struct contender accd = {way, input};
    struct contender plain = {WAY_PLAIN, input};
    if (use == ONE_PROCESS) {
        accd.client = client_start(way, input);
        plain.client = client_start(WAY_PLAIN, input);
    }
    for (int i = 0; i < WARM_UP_KERNELS; i++)
        compile_once(&accd, new_editions(1));
    daemons_wait_until_idle();

    /* Untimed. It also warms the plain compile up. */
    const unsigned with_warning = FIRST_WARNING_EDITION + new_editions(1);
    if (way == WAY_PRELOAD)
        compile_once(&accd, with_warning);
    compile_once(&plain, with_warning);
    check_same_results(&accd, &plain);

    const struct tally before = tally_read(way);
    sample_list accd_times = {0};
    sample_list plain_times = {0};
    for (const int64_t end = monotonic_ms() + MISSES_MS;
         accd_times.count < LEAST_RUNS || monotonic_ms() < end;) {
        const unsigned edition = new_editions(1);
        PUSH(&arena, accd_times, compile_once(&accd, edition));
        PUSH(&arena, plain_times, compile_once(&plain, edition));
        check_same_results(&accd, &plain);
    }
    tally_expect(&before, 0, accd_times.count);
    if (use == ONE_PROCESS) {
        client_stop(accd.client);
        client_stop(plain.client);
    }
    return (struct miss_times){median_us(accd_times.items, accd_times.count),
                               median_us(plain_times.items, plain_times.count)};
}
