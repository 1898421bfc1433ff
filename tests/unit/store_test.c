/* The SQLite store and the manifest checks, without a daemon. */
#include <fcntl.h>

#include "cache/key.h"
#include "cache/manifest.h"
#include "cache/schema.h"
#include "cache/upkeep.h"
#include "protocol/settle.h"
#include "protocol/stamps.h"
#include "tests/support/random.h"
#include "tests/tools/asking.h"

SANDBOX_SUITE(store);

static const Wire__Manifest no_inputs = WIRE__MANIFEST__INIT;

static struct store *open_store(void)
{
    struct store *store = NULL;
    cr_assert(schema_prepare(".") == 0 && store_open(".", 1000, &store) == 0);
    return store;
}

/* An empty blob on a miss. */
static blob get(struct store *store, const struct digest *key, struct entry *ret)
{
    const bool is_found =
        store_list(store, key, "/", ret, 1) > 0 && store_load(store, &test_arena, key, ret) > 0;
    return is_found ? ret->result : blob_of(NULL, 0);
}

static blob random_bytes(struct random *random, size_t size)
{
    uint8_t *data = arena_alloc(&test_arena, size);
    for (size_t i = 0; i < size; i++)
        data[i] = (uint8_t)random_below(random, 256);
    return blob_of(data, size);
}

Test(store, it_agrees_with_a_model_of_least_recent_use)
{
    enum { KEYS = 24, CAP = 40000 };
    struct {
        blob value;
        int used;
    } model[KEYS] = {0};
    struct random random = {{4}};
    struct store *store = open_store();
    int evictions = 0;
    for (int step = 1; step < 600; step++) {
        const size_t i = random_below(&random, KEYS);
        const struct digest key = {{(uint8_t)i}};
        struct entry entry;
        cr_assert(blob_equals(get(store, &key, &entry), model[i].value), "step %d", step);
        model[i].used = step;
        if (model[i].value.len > 0 && random_below(&random, 4) > 0) {
            cr_assert_eq(
                store_mark_used(store, &(struct entry_use){entry.id, clock_ns(CLOCK_REALTIME)}, 1),
                0);
            continue;
        }
        model[i].value = random_bytes(&random, 1 + random_below(&random, 6000));
        int evicted = store_put(store, &(struct addition){&key, &no_inputs, model[i].value}, CAP);
        for (evictions += evicted; evicted > 0; evicted--) {
            size_t oldest = i;
            for (size_t j = 0; j < KEYS; j++)
                oldest = model[j].value.len > 0 && model[j].used < model[oldest].used ? j : oldest;
            model[oldest].value.len = 0;
        }
        struct store_totals totals;
        cr_assert(store_get_totals(store, &totals) == 0 && totals.bytes <= CAP);
    }
    cr_expect_gt(evictions, 50);
    store_close(store);
}

Test(store, what_counts_against_the_cap_is_the_size_of_the_file)
{
    struct random random = {{6}};
    /* Just under and over half a page, a page, and two and a half; then a mixture. */
    static const size_t sizes[] = {1900, 2100, 4200, 10500, 0};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct store *store = open_store();
        const size_t empty = (sql_shrink(store), get_file(SCHEMA_FILE_NAME).length);
        for (int n = 0; n < 300; n++) {
            const struct digest key = {{(uint8_t)n, (uint8_t)(n >> 8)}};
            const blob value = random_bytes(&random, sizes[i] ?: 1 + random_below(&random, 6000));
            cr_assert_eq(store_put(store, &(struct addition){&key, &no_inputs, value}, UINT32_MAX),
                         0);
        }
        struct store_totals totals;
        cr_assert_eq(store_get_totals(store, &totals), 0);
        store_close(store);
        const double ratio =
            (double)(get_file(SCHEMA_FILE_NAME).length - empty) / (double)totals.bytes;
        cr_expect(ratio > 0.85 && ratio < 1.1, "entries of %zu bytes: %f", sizes[i], ratio);
        must_run("rm " SCHEMA_FILE_NAME "*");
    }
}

Test(store, no_flipped_bit_gives_a_wrong_result)
{
    struct random random = {{5}};
    const struct digest keys[] = {{{1}}, {{2}}};
    const blob values[] = {random_bytes(&random, 9000), random_bytes(&random, 300)};
    struct store *store = open_store();
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        cr_assert_eq(
            store_put(store, &(struct addition){&keys[i], &no_inputs, values[i]}, UINT32_MAX), 0);
    store_close(store);
    const struct text intact = get_file(SCHEMA_FILE_NAME);
    int misses = 0;
    for (int round = 0; round < 400; round++) {
        char *damaged = arena_copy(&test_arena, intact.data, intact.length);
        ((uint8_t *)damaged)[random_below(&random, intact.length)] ^=
            (uint8_t)(1 << random_below(&random, 8));
        cr_assert_eq(file_write(SCHEMA_FILE_NAME, damaged, intact.length), 0);
        if (store_open(".", 0, &store) < 0)
            continue;
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            const blob found = get(store, &keys[i], &(struct entry){0});
            cr_assert(found.len == 0 || blob_equals(found, values[i]));
            misses += found.len == 0;
        }
        store_close(store);
    }
    cr_expect_gt(misses, 20);
}

Test(store, entries_are_compressed_and_variants_are_bounded)
{
    struct store *store = open_store();
    const struct digest key = {{1}};
    Wire__Input input = WIRE__INPUT__INIT;
    Wire__Manifest manifest = no_inputs;
    manifest.inputs = (Wire__Input *[]){&input};
    manifest.n_inputs = 1;
    for (int i = 0; i < 2 * STORE_VARIANT_LIMIT; i++) {
        input.path = format("%d.h", i);
        const struct addition addition = {&key, &manifest, blob_of(format("%100000d", i), 100000)};
        cr_assert_eq(store_put(store, &addition, UINT32_MAX), 0);
    }
    struct store_totals totals;
    cr_assert_eq(store_get_totals(store, &totals), 0);
    cr_expect_eq(totals.entries, STORE_VARIANT_LIMIT);
    cr_expect_lt(totals.bytes, totals.entries * 1000);
    store_close(store);
}

static void put_request(struct store *store, const Wire__Job *job, const Wire__Manifest *manifest,
                        uint64_t cap)
{
    Wire__Request request = WIRE__REQUEST__INIT;
    request.job = message_pack(&test_arena, &job->base);
    const struct digest key = key_for_job(&(Wire__Compiler)WIRE__COMPILER__INIT, request.job);
    const struct label label = recipe_label(&test_arena, &request, &(Wire__Reply){0});
    struct recipe recipe;
    cr_assert(recipe_of(&test_arena, &request, &recipe));
    cr_assert_geq(store_put(store,
                            &(struct addition){&key, manifest, .label = &label, .recipe = &recipe},
                            cap),
                  0);
}

static Wire__Source *random_source(struct random *random, const blob *texts, size_t count)
{
    Wire__Source source = WIRE__SOURCE__INIT;
    source.name = format("%.*s", (int)random_below(random, 3), "ab");
    source.text = texts[random_below(random, count)];
    return ARENA_CLONE(&test_arena, source);
}

/* The key is a digest of the job, so it tells whether a job has come back exactly. */
static void expect_whole_request(struct store *store, int64_t id)
{
    AUTO_ARENA struct arena arena = {0};
    struct listing listing;
    struct recipe recipe;
    cr_assert(catalog_get(store, &arena, id, &listing) == 1 &&
              recipe_load(store, &arena, id, &recipe) == 1 &&
              recipe_load_headers(store, &arena, &recipe) == 1);
    const struct digest key =
        key_for_job(&(Wire__Compiler)WIRE__COMPILER__INIT, message_pack(&arena, &recipe.job->base));
    cr_assert(digest_equals(&key, listing.key.bytes, DIGEST_SIZE));
}

Test(store, recorded_requests_come_back_exactly_and_count_against_the_cap)
{
    enum { CAP = 70000 };
    struct random random = {{6}};
    blob texts[40];
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        texts[i] = random_bytes(&random, i * 100);
    struct store *store = open_store();
    for (int step = 0; step < 300; step++) {
        Wire__Source *sources[5];
        for (size_t i = 0; i < COUNT_OF(sources); i++)
            sources[i] = random_source(&random, texts, step % 2 ? 2 : COUNT_OF(texts));
        Wire__Job job = WIRE__JOB__INIT;
        job.sources = sources;
        job.n_sources = random_below(&random, 3);
        job.headers = sources + 2;
        job.n_headers = random_below(&random, 4);
        job.options = (char *[]){"-DA=1", "", "-DA=2"};
        job.n_options = random_below(&random, 4);
        put_request(store, &job, &no_inputs, CAP);

        id_list ids = {0};
        cr_assert_eq(catalog_select(store, &test_arena, &(struct selection){0}, BY_ID, 0, &ids), 0);
        const size_t chosen = random_below(&random, ids.count);
        struct listing listing;
        cr_assert_eq(catalog_get(store, &test_arena, ids.items[chosen], &listing), 1);
        if (step % 3 == 0)
            cr_assert_geq(store_restamp(store, &listing.key, &listing.id, &no_inputs, CAP), 0);
        expect_whole_request(store, listing.id);
        if (step % 7 == 0)
            cr_assert_eq(store_remove(store, &listing.id, 1, CAUSE(PRUNED)), 1);
        struct store_totals totals;
        cr_assert(store_get_totals(store, &totals) == 0 && totals.bytes <= CAP);
    }
    struct verdict verdict;
    cr_assert_eq(upkeep_verify(store, &test_arena, ignore_progress, &verdict), 0);
    cr_expect(verdict.entries > 10 && verdict.damaged.count == 0 && !verdict.has_wrong_totals);
    /* Without a sweep: a header goes with its last user. */
    cr_assert_eq(sql_run(store, "DELETE FROM entries", NULL), 0);
    cr_expect_eq(sql_run(store, "SELECT 1 FROM parts UNION SELECT 1 FROM members", NULL), 0);
    store_close(store);
}

static cause latest_cause(struct store *store)
{
    event_list events = {0};
    cr_assert(history_list_events(store, &test_arena, &events) == 0 && events.count > 0);
    return events.items[0].record->findings[0]->cause;
}

Test(store, the_rare_causes_of_a_miss_are_named)
{
    struct store *store = open_store();
    const Wire__Job job = WIRE__JOB__INIT;
    Wire__Input input = WIRE__INPUT__INIT;
    input.kind = WIRE__INPUT__KIND__DANGLING;
    Wire__Manifest manifest = no_inputs;
    manifest.inputs = (Wire__Input *[]){&input};
    manifest.n_inputs = 1;
    for (int i = 0; i <= STORE_VARIANT_LIMIT + 1; i++) {
        input.path = format("%s/%d.h", sandbox_root, i % (STORE_VARIANT_LIMIT + 1));
        put_request(store, &job, &manifest, UINT32_MAX);
    }
    cr_expect_eq(latest_cause(store), CAUSE(CROWDED_OUT));
    input.path = format("%s/new.h", sandbox_root);
    put_request(store, &job, &manifest, UINT32_MAX);
    put_request(store, &job, &manifest, UINT32_MAX);
    cr_expect_eq(latest_cause(store), CAUSE(CONCURRENT));
    store_close(store);
}

/* A coarse clock can leave the stamp as it was. Here that is brought about by hand. */
Test(store, an_unsettled_stamp_is_not_believed)
{
    Wire__Input input = WIRE__INPUT__INIT;
    input.path = "h.h";
    Wire__Manifest manifest = no_inputs;
    manifest.inputs = (Wire__Input *[]){&input};
    manifest.n_inputs = 1;
    put_file("h.h", "old");
    cr_assert_eq(manifest_observe(&test_arena, AT_FDCWD, &input), 0);
    input.settled = false;
    cr_expect_neq(manifest_verify(&test_arena, AT_FDCWD, &manifest), MANIFEST_STALE);

    put_file("h.h", "new");
    struct stat status;
    cr_assert_eq(stat("h.h", &status), 0);
    *input.stamp = stamp_of(&status);
    input.settled = false;
    cr_expect(stamps_match(AT_FDCWD, &manifest));
    cr_expect_eq(manifest_verify(&test_arena, AT_FDCWD, &manifest), MANIFEST_STALE);
}

Test(store, a_coarse_or_remote_clock_takes_longer_to_settle)
{
    const int64_t whole = 100 * NS_PER_SECOND;
    cr_expect_not(is_settled(whole + 1, whole + 20 * NS_PER_MS, false));
    cr_expect(is_settled(whole + 1, whole + NS_PER_SECOND, false));
    cr_expect_not(is_settled(whole + 1, whole + NS_PER_SECOND, true));
    cr_expect_not(is_settled(whole, whole + NS_PER_SECOND, false));
    cr_expect(is_settled(whole, whole + 3 * NS_PER_SECOND, true));
}
