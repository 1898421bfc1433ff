/* Nodes are daemons with caches of their own, all on this machine. */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/daemon.h"
#include "bench/parts/parts.h"
#include "bench/report.h"
#include "bench/shell.h"
#include "bench/stores.h"
#include "bench/timing.h"
#include "cache/counters.h"

enum {
    NODES = 16,
    RANKS = 8,
    KERNELS = 20,
    HEAVY_KERNELS = 8,
    HIT_GOAL = 50,
    LIGHT_MISSES = 21,
    OUTAGE_ALLOWANCE_US = 250 * 1000,
};

struct job {
    double compiles;
    double requests_per_node;
};

static unsigned new_nodes(unsigned count)
{
    static unsigned next;
    next += count;
    return next - count;
}

static void use_node(struct arena *arena, unsigned number)
{
    daemon_choose(arena_printf(arena, "node-%u", number));
}

static double counted(enum counter counter)
{
    struct counters *counters = counters_open(daemon_cache_folder());
    const uint64_t value = counters_get(counters, counter);
    counters_close(counters);
    return (double)value;
}

static struct job run_job(struct arena *arena)
{
    const unsigned first = new_nodes(NODES);
    struct client *ranks[NODES * RANKS];
    for (unsigned i = 0; i < COUNT_OF(ranks); i++) {
        use_node(arena, first + i / RANKS);
        ranks[i] = client_start(WAY_PRELOAD, INPUT_ELEMENTWISE);
    }
    for (unsigned i = 0; i < COUNT_OF(ranks); i++)
        client_send(ranks[i], (struct order){.least_runs = KERNELS});
    for (unsigned i = 0; i < COUNT_OF(ranks); i++)
        client_collect(ranks[i]);
    for (unsigned i = 0; i < COUNT_OF(ranks); i++)
        client_stop(ranks[i]);
    daemons_stop();
    struct job job = {0};
    for (unsigned i = 0; i < NODES; i++) {
        use_node(arena, first + i);
        /* A rank that gave up on its daemon has compiled too. */
        job.compiles += counted(COUNTER_compiles) + counted(COUNTER_bypass_no_daemon);
        job.requests_per_node += counted(COUNTER_remote_requests) / NODES;
    }
    return job;
}

/* A new node whose daemon knows the compiler. */
static void use_ready_node(struct arena *arena)
{
    use_node(arena, new_nodes(1));
    struct client *client = client_start(WAY_PRELOAD, INPUT_BARE);
    client_run(client, (struct order){.first_edition = new_editions(1), .least_runs = 1});
    client_stop(client);
}

static void report_heavy_hits(struct arena *arena, const char *store, double plain)
{
    const struct order order = {.least_runs = HEAVY_KERNELS};
    use_node(arena, new_nodes(1));
    struct client *client = client_start(WAY_PRELOAD, INPUT_CUB);
    client_run(client, order);
    client_stop(client);
    daemons_stop();

    use_node(arena, new_nodes(1));
    client = client_start(WAY_PRELOAD, INPUT_ELEMENTWISE);
    client_run(client, (struct order){.least_runs = 1});
    client_stop(client);
    client = client_start(WAY_PRELOAD, INPUT_CUB);
    client_run(client, order);
    if (counted(COUNTER_remote_hits) != 1 + HEAVY_KERNELS)
        errx(EXIT_FAILURE, "%s: not all were remote hits", store);
    report_row((struct row){arena_printf(arena, "%s: a node's first remote hit on CUB", store),
                            (double)client->times.items[0] / NS_PER_US,
                            "plain compile",
                            plain,
                            {TIMES_BETTER, HIT_GOAL}});
    report_row((struct row){arena_printf(arena, "%s: later ones", store),
                            client_median_us(client),
                            "plain compile",
                            plain,
                            {TIMES_BETTER, HIT_GOAL}});
    report_row((struct row){arena_printf(arena, "%s: requests for each", store),
                            counted(COUNTER_remote_requests) / (1 + HEAVY_KERNELS),
                            .goal = {AT_MOST, 2}, COUNT});
    client_stop(client);
    daemons_stop();
}

struct miss_cost {
    double first, median;
};

/* `frozen` is stopped for the misses, unless it is 0. */
static struct miss_cost time_light_misses(struct arena *arena, pid_t frozen)
{
    use_ready_node(arena);
    struct client *client = client_start(WAY_PRELOAD, INPUT_BARE);
    if (frozen)
        kill(frozen, SIGSTOP);
    client_run(client, (struct order){.first_edition = new_editions(LIGHT_MISSES),
                                      .least_runs = LIGHT_MISSES});
    if (frozen)
        kill(frozen, SIGCONT);
    const double first = (double)client->times.items[0] / NS_PER_US;
    const struct miss_cost cost = {first, client_median_us(client)};
    client_stop(client);
    daemons_stop();
    return cost;
}

static void report_misses(struct arena *arena, enum store_kind kind, pid_t server, double alone)
{
    const char *const peer = "with no store";
    report_row((struct row){arena_printf(arena, "%s: a miss, no headers", store_title(kind)),
                            time_light_misses(arena, 0).median, peer, alone});
    if (kind != STORE_NGINX)
        return;
    const struct miss_cost cost = time_light_misses(arena, server);
    report_row((struct row){"nginx, frozen: the first miss",
                            cost.first,
                            peer,
                            alone,
                            {MORE_THAN_PEER, OUTAGE_ALLOWANCE_US}});
    report_row((struct row){"nginx, frozen: later ones", cost.median, peer, alone});
}

static void add_load(struct text *table, const char *store, const char *job, double requests)
{
    text_printf(table, "| %s | %s | %.0f | %.0f thousand | %.1f million |\n", store, job, requests,
                requests, requests / 100);
}

void measure_cluster(struct arena *arena)
{
    if (!can_time(INPUT_ELEMENTWISE) || !can_time(INPUT_CUB))
        return;
    const double plain = time_repeats(WAY_PLAIN, INPUT_CUB);
    const double alone = time_light_misses(arena, 0).median;
    struct text load = {.arena = arena};
    double bytes = 0;
    for (enum store_kind kind = 0; kind < STORE_KIND_COUNT; kind++) {
        const char *store = store_title(kind);
        const pid_t server = store_start(arena, kind);
        if (server < 0) {
            report_skip(store, "its server did not start");
            store_stop(server);
            continue;
        }
        const struct job cold = run_job(arena);
        const struct job later = run_job(arena);
        if (kind == STORE_FOLDER)
            bytes = strtod(command_output(arena, "cat shared/*/* 2>/dev/null | wc -c"), NULL);
        report_row((struct row){
            arena_printf(arena, "%s: compiles of 16 cold nodes with 8 ranks, for 20 kernels",
                         store),
            cold.compiles,
            "with no store",
            NODES * KERNELS,
            {AT_MOST, KERNELS},
            COUNT});
        report_row((struct row){arena_printf(arena, "%s: compiles of 16 more nodes", store),
                                later.compiles, .goal = {AT_MOST, 0}, COUNT});
        add_load(&load, store, "first", cold.requests_per_node);
        add_load(&load, store, "later", later.requests_per_node);
        report_heavy_hits(arena, store, plain);
        report_misses(arena, kind, server, alone);
        store_stop(server);
    }
    printf(
        "\nThe requests of those jobs, and what they would be with more nodes. Each node fetches "
        "%.0f kB.\n\n"
        "| store | job | for each node | 1,000 nodes | 10,000 nodes |\n|---|---|--:|--:|--:|\n%s",
        bytes / 1000, text_string(&load));
}
