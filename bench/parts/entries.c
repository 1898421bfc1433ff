/* Whether a full cache is slower than a small one. Both hold the same real kernels, spread among
 * filler that is written with SQL, since a million compiles would take hours. */
#include <err.h>
#include <sqlite3.h>
#include <stdlib.h>

#include "bench/daemon.h"
#include "bench/parts/parts.h"
#include "bench/report.h"
#include "bench/shell.h"
#include "bench/timing.h"
#include "cache/schema.h"

enum {
    BATCHES = 10,
    KERNELS_IN_A_BATCH = 15,
    KERNELS = BATCHES * KERNELS_IN_A_BATCH,
    TURNS = 5,
    TURN_MS = 200,
    STATS_RUNS = 21,
    PATIENCE_MS = 10000,
    MEMORY_GOAL = 64000000,
    STATS_GOAL_US = 50000,
};

#define SLOWDOWN_GOAL 1.5

struct cache {
    const char *name;
    unsigned entries;
    struct client *client;
};

/* Copies the newest entry under random keys, until there are `%u`. It names as few columns as it
 * can, so as to outlast changes of the schema. Cutting the blobs short saves gigabytes. */
#define FILL                                                                                \
    "PRAGMA cache_size = -262144; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY;"    \
    "BEGIN IMMEDIATE;"                                                                      \
    "CREATE TEMP TABLE model AS SELECT * FROM payloads ORDER BY id DESC LIMIT 1;"           \
    "UPDATE model SET manifest = zeroblob(64), result = zeroblob(192);"                     \
    "CREATE TEMP TABLE numbers AS WITH RECURSIVE counter(n) AS (SELECT entries FROM totals" \
    " UNION ALL SELECT n + 1 FROM counter WHERE n + 1 < %u) SELECT n FROM counter;"         \
    "CREATE TEMP TABLE new_entries AS SELECT entries.* FROM entries, numbers"               \
    " WHERE id = (SELECT id FROM model);"                                                   \
    "CREATE TEMP TABLE new_payloads AS SELECT model.* FROM model, numbers;"                 \
    "UPDATE new_entries SET id = id + rowid, key = randomblob(length(key));"                \
    "UPDATE new_payloads SET id = id + rowid;"                                              \
    "INSERT INTO entries SELECT * FROM new_entries;"                                        \
    "INSERT INTO payloads SELECT * FROM new_payloads;"                                      \
    "COMMIT; PRAGMA wal_checkpoint(TRUNCATE);"

static void fill_up_to(struct arena *arena, unsigned entries)
{
    sqlite3 *db;
    if (sqlite3_open(arena_printf(arena, "%s/" SCHEMA_FILE_NAME, daemon_cache_folder()), &db) ||
        sqlite3_busy_timeout(db, PATIENCE_MS) ||
        sqlite3_exec(db, arena_printf(arena, FILL, entries), NULL, NULL, NULL))
        errx(EXIT_FAILURE, "cannot fill the cache: %s", sqlite3_errmsg(db));
    sqlite3_close(db);
}

static void fill(struct arena *arena, const struct cache *cache)
{
    daemon_choose(cache->name);
    struct client *client = client_start(WAY_PRELOAD, INPUT_BARE);
    for (unsigned batch = 0; batch < BATCHES; batch++) {
        client_run(client, (struct order){.first_edition = batch * KERNELS_IN_A_BATCH,
                                          .least_runs = KERNELS_IN_A_BATCH});
        fill_up_to(arena, cache->entries / BATCHES * (batch + 1));
    }
    client_stop(client);
}

/* It also checks that the daemon sees every entry. */
static double time_stats(struct arena *arena, const struct cache *cache)
{
    daemon_choose(cache->name);
    int64_t times[STATS_RUNS];
    for (int i = 0; i < STATS_RUNS; i++) {
        const int64_t start = clock_ns(CLOCK_MONOTONIC);
        const char *json = command_output(arena, "exec " ACCDCTL " stats --json");
        times[i] = clock_ns(CLOCK_MONOTONIC) - start;
        if (!json || !strstr(json, arena_printf(arena, "\"entries\": %u,", cache->entries)))
            errx(EXIT_FAILURE, "the cache does not hold %u entries", cache->entries);
    }
    return median_us(times, STATS_RUNS);
}

void measure_entries(struct arena *arena)
{
    if (!can_time(INPUT_BARE))
        return;
    struct cache small = {"small", 1000};
    struct cache large = {"large", 1000000};
    fill(arena, &small);
    fill(arena, &large);
    /* New daemons, so that nothing is served from what the misses left in memory. */
    daemons_stop();
    /* Writing the filler back to disk must not disturb the hits. */
    program_run(STRINGS("sync", "--file-system", "."));
    for (int turn = 0; turn < 2 * TURNS; turn++) {
        struct cache *cache = turn % 2 ? &large : &small;
        daemon_choose(cache->name);
        if (!cache->client)
            cache->client = client_start(WAY_PRELOAD, INPUT_BARE);
        run_hits(cache->client, WAY_PRELOAD, KERNELS, TURN_MS);
    }
    const char *peer = "with 1,000 entries";
    report_row((struct row){"hit",
                            client_median_us(large.client),
                            peer,
                            client_median_us(small.client),
                            {TIMES_WORSE, SLOWDOWN_GOAL}});
    report_row((struct row){"`accdctl stats`",
                            time_stats(arena, &large),
                            peer,
                            time_stats(arena, &small),
                            {AT_MOST, STATS_GOAL_US}});
    report_row((struct row){"the daemon's peak memory", daemons_peak_bytes(),
                            .goal = {AT_MOST, MEMORY_GOAL}, BYTES});
    client_stop(small.client);
    client_stop(large.client);
}
