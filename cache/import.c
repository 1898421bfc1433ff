#include "cache/import.h"

#include <errno.h>

#include "cache/manifest.h"
#include "cache/packing.h"
#include "cache/sql.h"
#include "protocol/decode.h"
#include "protocol/frame.h"

enum {
    /* A batch is one transaction, for which daemons wait. It is read while they may write. */
    BATCH_BYTES = 16 << 20,
    ITEM_OVERHEAD = 1024,
    MANIFEST_SIZE_LIMIT = 64 << 20,
    MANIFESTS_REMEMBERED = 61,
    REMEMBERED_SIZE_LIMIT = 128 << 10,
};

struct manifest {
    blob given;
    blob unstamped;
    struct manifest_summary summary;
};

struct item {
    enum record_type type;
    Stored__Entry *entry;
    struct manifest_summary summary;
    struct digest digest;
    blob part;
};

struct batch {
    struct arena arena;
    VECTOR(struct item) items;
    size_t bytes;
};

struct importer {
    struct store *store;
    struct import *import;
    /* Kernels with the same headers have the same manifest, which is most of the work on them. */
    struct {
        struct arena arena;
        struct manifest manifest;
    } remembered[MANIFESTS_REMEMBERED];
};

static struct manifest copy_manifest(struct arena *arena, struct manifest manifest)
{
    manifest.unstamped = blob_copy(arena, manifest.unstamped);
    manifest.summary.folder = arena_strdup(arena, manifest.summary.folder);
    return manifest;
}

static bool convert_manifest(struct importer *importer, struct arena *arena, blob given,
                             struct manifest *ret)
{
    __auto_type known = &importer->remembered[given.len % MANIFESTS_REMEMBERED];
    if (given.len > 0 && blob_equals(known->manifest.given, given)) {
        *ret = copy_manifest(arena, known->manifest);
        return true;
    }
    AUTO_ARENA struct arena scratch = {0};
    blob plain;
    Wire__Manifest *manifest =
        packing_decompress(importer->store->decompressor, &scratch, given, MANIFEST_SIZE_LIMIT,
                           &plain)
            ? decode_in_place(&scratch, &wire__manifest__descriptor, plain, 0)
            : NULL;
    if (!manifest)
        return false;
    manifest_blank_stamps(&scratch, manifest);
    const blob unstamped = packing_compress(&scratch, message_pack(&scratch, &manifest->base));
    *ret = copy_manifest(arena, (struct manifest){given, unstamped, store_summarize(manifest)});
    if (given.len <= REMEMBERED_SIZE_LIMIT && plain.len <= 16 * (size_t)REMEMBERED_SIZE_LIMIT) {
        arena_release(&known->arena);
        known->manifest = copy_manifest(&known->arena, *ret);
        known->manifest.given = blob_copy(&known->arena, given);
    }
    return unstamped.len > 0;
}

static bool parse_entry(struct importer *importer, struct arena *arena, blob content,
                        struct item *item)
{
    Stored__Entry *entry = item->entry =
        decode_in_place(arena, &stored__entry__descriptor, content, 0);
    struct manifest manifest;
    if (!entry || entry->key.len != DIGEST_SIZE || !packing_fits(entry->result, FRAME_SIZE_LIMIT) ||
        (entry->recipe.len > 0 && !packing_fits(entry->recipe, REQUEST_SIZE_LIMIT)) ||
        (entry->headers.len > 0 && entry->headers.len != DIGEST_SIZE) ||
        entry->compile_us > UINT64_C(1) << 40 ||
        !convert_manifest(importer, arena, entry->manifest, &manifest))
        return false;
    entry->manifest = manifest.unstamped;
    item->summary = manifest.summary;
    return true;
}

static bool parse_part(struct store *store, struct arena *arena, blob content, struct item *item)
{
    if (!packing_decompress(store->decompressor, arena, content, JOB_SIZE_LIMIT, &item->part))
        return false;
    item->digest = parts_digest(item->type == RECORD_TEXT ? PART_TEXT : PART_SET, item->part);
    return item->type == RECORD_TEXT ||
           message_unpack(arena, &stored__header_set__descriptor, item->part);
}

/* Returns 1 if there is more, 0 at the end, or -EBADMSG. */
static int read_batch(struct importer *importer, struct batch *batch)
{
    struct import *import = importer->import;
    struct arena *arena = &batch->arena;
    while (batch->bytes < BATCH_BYTES) {
        struct item item = {0};
        blob content;
        if ((import->problem = bundle_read(&import->bundle, arena, &item.type, &content)))
            return -EBADMSG;
        if (item.type == RECORD_END)
            return 0;
        if (item.type == RECORD_ENTRY ? !parse_entry(importer, arena, content, &item)
                                      : !parse_part(importer->store, arena, content, &item)) {
            import->problem = "it has a record that is malformed or too large";
            return -EBADMSG;
        }
        PUSH(arena, batch->items, item);
        batch->bytes += content.len + item.part.len + ITEM_OVERHEAD;
    }
    return 1;
}

static int store_item(struct store *store, struct import *import, const struct item *item)
{
    if (item->type == RECORD_TEXT)
        return parts_add_text(store, digest_blob(&item->digest), item->part);
    if (item->type == RECORD_HEADER_SET)
        return parts_add_set(store, digest_blob(&item->digest), item->part);
    if (store_size_of(item->entry) > import->max_size) {
        import->too_large++;
        return 0;
    }
    const int r = store_insert(store, item->entry, &item->summary);
    import->imported += r > 0;
    import->present += r == 0;
    return r < 0 ? r : 0;
}

static int store_batch(struct store *store, struct import *import, const struct batch *batch,
                       bool is_last)
{
    const struct import before = *import;
    int r = sql_begin(store);
    for (size_t i = 0; i < batch->items.count && r == 0; i++)
        r = store_item(store, import, &batch->items.items[i]);
    if (r == 0 && is_last)
        r = parts_sweep(store);
    r = sql_finish(store, r < 0 ? r : store_evict(store, import->max_size));
    if (r < 0)
        *import = before;
    else
        import->evicted += (uint64_t)r;
    return r < 0 ? r : 0;
}

static int read_through(struct importer *importer, bool stores)
{
    struct import *import = importer->import;
    const struct bundle *bundle = &import->bundle;
    if ((import->problem = bundle_start_reading(&import->bundle)))
        return -EBADMSG;
    for (int more = 1; more > 0;) {
        struct batch batch = {0};
        more = read_batch(importer, &batch);
        FOR_EACH(item, batch.items)
            import->entries += !stores && item->type == RECORD_ENTRY;
        const int r =
            more >= 0 && stores ? store_batch(importer->store, import, &batch, !more) : more;
        arena_release(&batch.arena);
        if (r < 0)
            return r;
        import->progress(bundle->position + (stores ? bundle->size : 0),
                         bundle->size * (import->only_checks ? 1 : 2));
    }
    return 0;
}

int import_bundle(struct store *store, struct import *import)
{
    struct importer importer = {store, import};
    int r = read_through(&importer, false);
    if (r == 0 && !import->only_checks) {
        sql_expect_bulk(store);
        r = read_through(&importer, true);
        sql_shrink(store);
    }
    for (size_t i = 0; i < MANIFESTS_REMEMBERED; i++)
        arena_release(&importer.remembered[i].arena);
    return r;
}
