/* What `accdctl import` reads. The input is a mode, and then a bundle as it is; or records, each a
 * type, a length and bytes, which get sound checksums and in one mode compression; or a manifest.
 */
#include <errno.h>
#include <stdlib.h>

#include "base/files.h"
#include "cache/import.h"
#include "cache/manifest.h"
#include "cache/packing.h"
#include "cache/schema.h"
#include "cache/upkeep.h"
#include "tests/fuzz/input.h"

enum mode { RAW, SEALED, COMPRESSED, MANIFEST, MODE_COUNT };
enum { CAP = 4000 };

static struct arena lasting;
static char *folder;
static struct store *store;

static void remove_folder(void)
{
    folder_remove(folder);
}

static void ignore_progress(uint64_t done, uint64_t total)
{
    REQUIRE(done <= total);
}

static blob pack_entry(struct arena *arena, blob manifest)
{
    Stored__Entry entry = STORED__ENTRY__INIT;
    entry.key = blob_of(arena_zeroed(arena, DIGEST_SIZE), DIGEST_SIZE);
    entry.manifest = packing_compress(arena, manifest);
    entry.result = packing_compress(arena, blob_of("", 0));
    return message_pack(arena, &entry.base);
}

static void write_bundle(struct input *input, enum mode mode, FILE *file)
{
    struct bundle bundle = {file};
    REQUIRE(bundle_start_writing(&bundle) == 0);
    if (mode == MANIFEST)
        bundle_write(&bundle, RECORD_ENTRY, pack_entry(&input->arena, input_rest(input)));
    while (mode != MANIFEST && input->size > 0) {
        const enum record_type type = input_byte(input);
        blob content = {input_byte(input), arena_alloc(&input->arena, UINT8_MAX)};
        for (size_t i = 0; i < content.len; i++)
            content.data[i] = input_byte(input);
        if (mode == COMPRESSED && type != RECORD_ENTRY)
            content = packing_compress(&input->arena, content);
        bundle_write(&bundle, type, content);
    }
    bundle_write(&bundle, RECORD_END, blob_of(NULL, 0));
}

static void check_entry(struct arena *arena, int64_t id)
{
    struct listing listing;
    Wire__Manifest *manifest;
    Wire__Result *result;
    struct recipe recipe;
    REQUIRE(catalog_get(store, arena, id, &listing) == 1);
    if (catalog_open(store, arena, &listing, &manifest, &result) > 0)
        for (size_t i = 0; i < manifest->n_inputs; i++)
            REQUIRE(!manifest->inputs[i]->settled && manifest->inputs[i]->stamp->inode == 0);
    if (recipe_load(store, arena, id, &recipe) > 0)
        recipe_load_headers(store, arena, &recipe);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_INPUT struct input input = {data, size};
    if (!folder) {
        folder = arena_printf(&lasting, "%s/accd-fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");
        REQUIRE(mkdtemp(folder) && schema_prepare(folder) == 0 &&
                store_open(folder, 0, &store) == 0);
        atexit(remove_folder);
    }
    const enum mode mode = input_byte(&input) % MODE_COUNT;
    FILE *file = tmpfile();
    if (mode == RAW)
        fwrite(input.data, 1, input.size, file);
    else
        write_bundle(&input, mode, file);
    struct import import = {{file}, CAP, false, ignore_progress};
    const int r = import_bundle(store, &import);
    fclose(file);
    REQUIRE(r == 0 || (r == -EBADMSG && import.problem));

    id_list ids = {0};
    REQUIRE(catalog_select(store, &input.arena, &(struct selection){0}, BY_ID, 0, &ids) == 0);
    REQUIRE(r == 0 || ids.count == 0);
    FOR_EACH(id, ids)
        check_entry(&input.arena, *id);
    struct store_totals totals;
    REQUIRE(store_get_totals(store, &totals) == 0 && totals.bytes <= CAP);
    if (totals.bytes > 0)
        REQUIRE(upkeep_clear(store, ignore_progress) >= 0 &&
                store_get_totals(store, &totals) == 0 && totals.bytes == 0);
    return 0;
}
