/* accdctl export and import. */
#include <fcntl.h>
#include <stdlib.h>

#include "cache/import.h"
#include "cache/packing.h"
#include "cache/schema.h"
#include "protocol/stamps.h"
#include "tests/preload/scripts.h"
#include "tests/support/random.h"
#include "tests/tools/asking.h"

SANDBOX_SUITE(bundle);

Test(bundle, entries_hit_in_another_cache_where_the_headers_are_the_same)
{
    put_file("k.c", USES_HEADER);
    put_file("h.h", "#define VALUE 1\n");
    expect_host("miss", "k.c");
    const char *entry = latest_entry();
    expect_number("miss", 2);
    expect_number("miss", 3);
    cr_expect_eq(number_at(ask_json("export all"), "exported"), 3);
    cr_expect_eq(number_at(ask_json("export some --name '[2k].c' --no-sources"), "exported"), 2);

    switch_cache("second");
    cr_expect_eq(number_at(ask_json("import all --dry-run"), "entries"), 3);
    cr_expect_eq(number_at(ask_json("import all"), "imported"), 3);
    cr_expect_eq(number_at(ask_json("import all"), "present"), 3);
    must_run("accdctl verify && accdctl show %s --source | cmp - k.c", entry);
    put_file("h.h", "#define VALUE 7\n");
    expect_host("miss", "k.c");
    cr_expect(yields("host", "module", 7));
    put_file("h.h", "#define VALUE 1\n");
    expect_host("hit", "k.c");
    cr_expect(yields("host", "module", 1));
    expect_number("hit", 3);

    switch_cache("third");
    expect_contains(must_run("gzip <some | gunzip | accdctl import -"), "Imported 2");
    expect_number("hit", 2);
    expect_number("miss", 3);
    expect_status(1, format("accdctl show %s --source", entry), "not recorded");
    must_run("accdctl export - 2>/dev/null | accdctl import --dry-run -");
}

Test(bundle, shared_headers_travel_once_and_go_with_their_last_kernel)
{
    must_run("{ echo '/*'; head -c 150K /dev/urandom | base64 | tr / _; echo '*/'; } >text");
    const char *script = format("CreateProgram k.cu k.cu m.h text\nCompileProgram -arch=sm_90\n");
    for (int i = 0; i < 3; i++) {
        put_file("k.cu", format("#include \"m.h\"\n__global__ void k(int *p) { *p = %d; }", i));
        script_output(&nvrtc_13, script, true);
    }
    const long long sizes[] = {counter("bytes"), number_at(ask_json("export all"), "bytes")};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        cr_expect(sizes[i] > 150 << 10 && sizes[i] < 200 << 10, "%lld", sizes[i]);
    switch_cache("second");
    must_run("accdctl import all && accdctl verify");
    script_output(&nvrtc_13, script, true);
    cr_expect_eq(counter("hits"), 1);
    for (int i = 0; i < 3; i++) {
        must_run("accdctl show %s --source=m.h | cmp - text", latest_entry());
        must_run("accdctl prune %s", latest_entry());
    }
    cr_expect_lt(counter("bytes"), 1000);
}

static void ignore_progress(uint64_t done, uint64_t total)
{
    (void)done, (void)total;
}

Test(bundle, no_damage_imports_anything)
{
    expect_number("miss", 1);
    expect_number("miss", 2);
    must_run("accdctl export all");
    const struct text intact = get_file("all");
    struct store *store;
    cr_assert(schema_prepare(".") == 0 && store_open(".", 0, &store) == 0);
    struct random random = {{11}};
    for (size_t round = 0; round <= 600; round++) {
        uint8_t *data = (uint8_t *)arena_copy(&test_arena, intact.data, intact.length);
        const size_t at = round < 200 ? round / 2 : random_below(&random, intact.length);
        size_t size = intact.length;
        if (round % 2)
            size = intact.length - 1 - at % (intact.length - 1);
        else if (round < 600)
            data[at] ^= (uint8_t)(1 << random_below(&random, 8));
        struct import import = {{fmemopen(data, size, "r")}, UINT64_MAX, false, ignore_progress};
        const int r = import_bundle(store, &import);
        fclose(import.bundle.file);
        struct store_totals totals;
        cr_assert_eq(store_get_totals(store, &totals), 0);
        cr_assert_eq(r == 0, round == 600, "round %zu", round);
        cr_assert_eq(totals.entries, round == 600 ? 2 : 0, "round %zu", round);
    }
    store_close(store);
}

/* With sound checksums around it. */
static void put_bundle(const char *path, const Stored__Entry *entry)
{
    struct bundle bundle = {fopen(path, "w")};
    cr_assert(bundle_start_writing(&bundle) == 0 &&
              bundle_write(&bundle, RECORD_ENTRY, message_pack(&test_arena, &entry->base)) == 0 &&
              bundle_write(&bundle, RECORD_END, blob_of(NULL, 0)) == 0);
    fclose(bundle.file);
}

static Stored__Entry *first_entry_of(const char *path)
{
    struct bundle bundle = {fopen(path, "r")};
    enum record_type type;
    blob content;
    cr_assert(!bundle_start_reading(&bundle) &&
              !bundle_read(&bundle, &test_arena, &type, &content));
    fclose(bundle.file);
    return message_unpack(&test_arena, &stored__entry__descriptor, content);
}

/* As on two nodes of one image, where another file can have the same inode, size and times. */
Test(bundle, a_stamp_that_matches_by_chance_proves_nothing)
{
    put_file("k.c", USES_HEADER);
    put_file("h.h", "#define VALUE 1\n");
    expect_host("miss", "k.c");
    must_run("accdctl export all");
    put_file("h.h", "#define VALUE 2\n");
    Stored__Entry *entry = first_entry_of("all");
    blob plain = blob_of(arena_alloc(&test_arena, 1 << 20), 1 << 20);
    plain.len = ZSTD_decompress(plain.data, plain.len, entry->manifest.data, entry->manifest.len);
    Wire__Manifest *manifest = message_unpack(&test_arena, &wire__manifest__descriptor, plain);
    for (size_t i = 0; i < manifest->n_inputs; i++) {
        struct stat status;
        manifest->inputs[i]->settled = true;
        if (manifest->inputs[i]->stamp && stat(manifest->inputs[i]->path, &status) == 0)
            *manifest->inputs[i]->stamp = stamp_of(&status);
    }
    cr_assert(stamps_match(AT_FDCWD, manifest));
    entry->manifest = packing_compress(&test_arena, message_pack(&test_arena, &manifest->base));
    put_bundle("lucky", entry);
    switch_cache("second");
    must_run("accdctl import lucky");
    expect_host("miss", "k.c");
    cr_expect(yields("host", "module", 2));
}

Test(bundle, mistakes_are_named_and_lose_nothing)
{
    expect_number("miss", 1);
    must_run("accdctl export all && cp all before");
    expect_status(1, "accdctl export none/all", "cannot write none/all");
    expect_status(1, "accdctl export /dev/full", "No space");
    expect_status(1, "accdctl export ../cache/cache.db", "the cache itself");
    expect_status(1, "script -qec 'accdctl export -' /dev/null", "not text");
    put_bulky_source(2, 600);
    expect_host("miss", "2.c");
    expect_status(1, "trap '' XFSZ; ulimit -f 500; accdctl export all", "cannot write all");
    cr_expect_str_empty(must_run("cmp all before && find . -name '.accd*'"));
    must_run("accdctl export both");

    switch_cache("second");
    setenv("ACCD_MAX_SIZE", "300K", 1);
    expect_status(1, "accdctl import none", "cannot read none");
    expect_status(1, "accdctl import .", "neither a file nor a pipe");
    expect_status(1, "accdctl import 1.c", "not a bundle");
    expect_status(1, "head -c -1 both | accdctl import -", "Nothing was imported");
    expect_status(1, "cat all all | accdctl import -", "past its end");
    expect_status(1, "printf 'accd bundle\\n\\2\\0\\0\\0' | accdctl import -", "newer version");
    /* A frame that promises a terabyte. */
    Stored__Entry *entry = first_entry_of("all");
    entry->manifest = blob_of("\x28\xb5\x2f\xfd\xe0\0\0\0\0\0\1\0\0\1\0\0", 16);
    put_bundle("bomb", entry);
    expect_status(1, "accdctl import bomb", "too large");
    cr_expect_eq(counter("entries"), 0);
    expect_status(0, "accdctl import both", "raise ACCD_MAX_SIZE");
    expect_number("hit", 1);
}
