#include "cache/export.h"

#include <errno.h>
#include <uthash.h>

#include "cache/packing.h"
#include "cache/sql.h"

struct written_part {
    UT_hash_handle hh;
};

struct exporter {
    struct arena arena;
    struct store *store;
    struct export *export;
    struct written_part *written;
};

static bool is_written(const struct exporter *exporter, blob digest)
{
    const struct written_part *found;
    HASH_FIND(hh, exporter->written, digest.data, digest.len, found);
    return found != NULL;
}

/* Writes a set after its texts. Returns 1, or 0 if any of that is missing or damaged. */
static int write_part(struct exporter *exporter, enum part_type type, blob digest)
{
    if (is_written(exporter, digest))
        return 1;
    AUTO_ARENA struct arena arena = {0};
    blob plain;
    int r = parts_load(exporter->store, &arena, type, digest, &plain);
    if (r > 0 && type == PART_SET) {
        const Stored__HeaderSet *set =
            message_unpack(&arena, &stored__header_set__descriptor, plain);
        r = set != NULL;
        for (size_t i = 0; r > 0 && i < set->n_headers; i++)
            r = write_part(exporter, PART_TEXT, set->headers[i]->digest);
    }
    if (r <= 0)
        return r;
    const blob packed = packing_compress(&arena, plain);
    if (packed.len == 0)
        return -ENOMEM;
    struct written_part *note = ARENA_NEW(&exporter->arena, struct written_part, 1);
    digest = blob_copy(&exporter->arena, digest);
    HASH_ADD_KEYPTR(hh, exporter->written, digest.data, digest.len, note);
    r = bundle_write(&exporter->export->bundle, type == PART_SET ? RECORD_HEADER_SET : RECORD_TEXT,
                     packed);
    return r < 0 ? r : 1;
}

static int write_entry(struct exporter *exporter, int64_t id)
{
    struct export *export = exporter->export;
    AUTO_CURSOR const struct cursor row = cursor_start(
        exporter->store,
        "SELECT key, manifest, result, payloads.checksum, compile_us, made_ns, name, toolchain,"
        " arch, failed, recipe, headers, recipes.checksum, source_hash, job_hash FROM entries"
        " LEFT JOIN payloads USING (id) LEFT JOIN recipes USING (id)"
        " LEFT JOIN kinds ON kinds.id = kind WHERE entries.id = ?1",
        VALUES(NUMBER(id)));
    int r = cursor_step(&row);
    if (r <= 0)
        return r;
    Stored__Entry entry = STORED__ENTRY__INIT;
    entry.key = cursor_blob(&row, 0);
    entry.manifest = cursor_blob(&row, 1);
    entry.result = cursor_blob(&row, 2);
    if (!packing_is_intact(cursor_blob(&row, 3), entry.key, entry.manifest, entry.result)) {
        export->damaged++;
        return 0;
    }
    entry.compile_us = (uint64_t)cursor_number(&row, 4);
    entry.made_ns = cursor_number(&row, 5);
    entry.name = (char *)cursor_text(&row, 6);
    entry.toolchain = (char *)cursor_text(&row, 7);
    entry.arch = (char *)cursor_text(&row, 8);
    entry.failed = cursor_number(&row, 9) != 0;

    const blob recipe = cursor_blob(&row, 10);
    const blob headers = cursor_blob(&row, 11);
    r = !export->omits_requests && recipe.len > 0 &&
        packing_is_intact(cursor_blob(&row, 12), entry.key, headers, recipe);
    if (r > 0 && headers.len > 0 && (r = write_part(exporter, PART_SET, headers)) < 0)
        return r;
    if (r > 0) {
        entry.recipe = recipe;
        entry.headers = headers;
        entry.source_hash = cursor_number(&row, 13);
        entry.job_hash = cursor_number(&row, 14);
    }
    AUTO_ARENA struct arena arena = {0};
    export->exported++;
    return bundle_write(&export->bundle, RECORD_ENTRY, message_pack(&arena, &entry.base));
}

int export_entries(struct store *store, id_list ids, struct export *export)
{
    struct exporter exporter = {.store = store, .export = export};
    int r = bundle_start_writing(&export->bundle);
    for (size_t i = 0; i < ids.count && r == 0; i++) {
        r = write_entry(&exporter, ids.items[i]);
        export->progress(i + 1, ids.count);
    }
    HASH_CLEAR(hh, exporter.written);
    arena_release(&exporter.arena);
    return r < 0 ? r : bundle_write(&export->bundle, RECORD_END, blob_of(NULL, 0));
}
