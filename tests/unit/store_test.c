/* The SQLite store and the manifest checks, without a daemon. */
#include <fcntl.h>

#include "cache/manifest.h"
#include "cache/schema.h"
#include "cache/store.h"
#include "protocol/settle.h"
#include "protocol/stamps.h"
#include "tests/support/random.h"
#include "tests/support/sandbox.h"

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
