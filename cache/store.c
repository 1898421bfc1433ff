#include "cache/store.h"

#include <errno.h>
#include <stdlib.h>

#include "cache/causes.h"
#include "cache/manifest.h"
#include "cache/packing.h"
#include "cache/schema.h"
#include "cache/sql.h"

enum {
    ROW_OVERHEAD = 300, /* of an entry's own row, and its indexes */
    /* Eviction frees this much beyond what it must, so that a full cache does not shrink its file
     * on every miss. */
    HEADROOM_PERCENT = 5,
    /* A request is recorded only if it and its result each take at most this share of the cap. */
    RECORDED_SHARE = 3,
    COMPILERS_KEPT = 256,
};

#define ENTRY_COLUMNS \
    "key, folder, facts, compile_us, kind, hits, made_ns, failed, name, source_hash, job_hash"

int store_open(const char *folder, int patience_ms, struct store **ret)
{
    struct store *store = ARENA_OWNER(struct store);
    store->patience_ms = patience_ms;
    store->decompressor = ZSTD_createDCtx();
    const int r = store->decompressor ? schema_connect(folder, patience_ms, &store->db) : -ENOMEM;
    if (r < 0)
        store_close(store);
    else
        *ret = store;
    return r;
}

void store_close(struct store *store)
{
    FOR_EACH(each, store->prepared)
        sqlite3_finalize(each->statement);
    sqlite3_close(store->db);
    ZSTD_freeDCtx(store->decompressor);
    arena_release_owner(&store->arena);
}

int store_list(struct store *store, const struct digest *key, const char *folder, struct entry *ret,
               int capacity)
{
    AUTO_CURSOR const struct cursor rows =
        cursor_start(store,
                     "SELECT id, checked_ns, size, compile_us, settled FROM entries"
                     " WHERE key = ?1 AND (folder = '' OR folder = ?2) ORDER BY checked_ns DESC",
                     VALUES(DIGEST(*key), TEXT(folder)));
    int count = 0;
    int r = 0;
    while (count < capacity && (r = cursor_step(&rows)) > 0)
        ret[count++] = (struct entry){.id = cursor_number(&rows, 0),
                                      .checked_ns = cursor_number(&rows, 1),
                                      .size = (uint64_t)cursor_number(&rows, 2),
                                      .compile_us = (uint64_t)cursor_number(&rows, 3),
                                      .settled = cursor_number(&rows, 4)};
    return r < 0 ? r : count;
}

static struct cursor select_payload(struct store *store, int64_t id)
{
    return cursor_start(store, "SELECT checksum, manifest, result FROM payloads WHERE id = ?1",
                        VALUES(NUMBER(id)));
}

/* 1, or 0 if it is gone or damaged. */
static int step_to_payload(const struct cursor *row, const struct digest *key)
{
    const int r = cursor_step(row);
    return r <= 0 ? r
                  : packing_is_intact(cursor_blob(row, 0), digest_blob(key), cursor_blob(row, 1),
                                      cursor_blob(row, 2));
}

int store_load(struct store *store, struct arena *arena, const struct digest *key,
               struct entry *entry)
{
    AUTO_CURSOR const struct cursor row = select_payload(store, entry->id);
    const int r = step_to_payload(&row, key);
    if (r <= 0)
        return r;
    return packing_decompress(store->decompressor, arena, cursor_blob(&row, 1), INT32_MAX,
                              &entry->manifest) &&
           packing_decompress(store->decompressor, arena, cursor_blob(&row, 2), INT32_MAX,
                              &entry->result);
}

int store_get_totals(struct store *store, struct store_totals *ret)
{
    AUTO_CURSOR const struct cursor row =
        cursor_start(store, "SELECT entries, bytes, cleared_ns FROM totals", NULL);
    const int r = cursor_step(&row);
    if (r <= 0)
        return r < 0 ? r : -EUCLEAN;
    *ret = (struct store_totals){(uint64_t)cursor_number(&row, 0), (uint64_t)cursor_number(&row, 1),
                                 cursor_number(&row, 2)};
    return 0;
}

static int delete_entry(struct store *store, int64_t id)
{
    const int r = sql_run(store, "DELETE FROM entries WHERE id = ?1", VALUES(NUMBER(id)));
    return r < 0 ? r : sqlite3_changes(store->db);
}

/* 1, or 0 if it was gone already. */
static int dismiss(struct store *store, int64_t id, cause reason)
{
    const int r = reason == CAUSE(CLEARED) ? 0 : history_add_departure(store, id, reason);
    return r < 0 ? r : delete_entry(store, id);
}

static int evict_oldest(struct store *store)
{
    int64_t id;
    int r = sql_get_number(store, "SELECT id FROM entries ORDER BY used_ns LIMIT 1", NULL, &id);
    if (r > 0)
        r = dismiss(store, id, CAUSE(EVICTED));
    return r == 0 ? -EUCLEAN : r;
}

int store_evict(struct store *store, uint64_t max_size)
{
    uint64_t goal = max_size;
    uint64_t entries_when_swept = UINT64_MAX;
    int r = history_trim(store, max_size);
    for (int evicted = 0; r >= 0;) {
        struct store_totals totals;
        if ((r = store_get_totals(store, &totals)) < 0)
            break;
        if (totals.bytes <= goal || (totals.entries <= 1 && totals.bytes <= max_size))
            return evicted;
        /* The last entry is worth more than what is kept around it. */
        if (totals.entries <= 1 && totals.entries != entries_when_swept) {
            entries_when_swept = totals.entries;
            if ((r = history_trim(store, 0)) == 0)
                r = parts_sweep(store);
        } else {
            r = evict_oldest(store);
            evicted++;
        }
        goal = max_size - max_size / 100 * HEADROOM_PERCENT;
    }
    return r;
}

static int finish_evicting(struct store *store, int outcome, uint64_t max_size)
{
    const int evicted = sql_finish(store, outcome < 0 ? outcome : store_evict(store, max_size));
    if (evicted > 0)
        sql_shrink(store);
    return evicted;
}

int store_trim(struct store *store, uint64_t max_size)
{
    return finish_evicting(store, sql_begin(store), max_size);
}

struct manifest_summary store_summarize(const Wire__Manifest *manifest)
{
    return (struct manifest_summary){manifest->folder, manifest_facts(manifest),
                                     manifest_is_settled(manifest)};
}

static int add_payload(struct store *store, int64_t id, blob key, blob manifest, blob result)
{
    const struct digest checksum = packing_checksum(key, manifest, result);
    return sql_run(store, "INSERT INTO payloads VALUES (?1, ?2, ?3, ?4)",
                   VALUES(NUMBER(id), DIGEST(checksum), BYTES(manifest), BYTES(result)));
}

static int find_kind(struct store *store, const Stored__Entry *entry, int64_t *ret)
{
    const struct value *values = VALUES(TEXT(entry->toolchain), TEXT(entry->arch));
    int r = sql_get_number(store, "SELECT id FROM kinds WHERE toolchain = ?1 AND arch = ?2", values,
                           ret);
    if (r != 0)
        return r < 0 ? r : 0;
    r = sql_run(store, "INSERT INTO kinds (toolchain, arch) VALUES (?1, ?2)", values);
    *ret = sqlite3_last_insert_rowid(store->db);
    return r;
}

/* 1, or 0 if an entry has these facts already. */
static int make_room_among_variants(struct store *store, blob key,
                                    const struct manifest_summary *summary)
{
    AUTO_CURSOR const struct cursor rows = cursor_start(
        store, "SELECT id, facts = ?3, used_ns FROM entries WHERE key = ?1 AND folder = ?2",
        VALUES(BYTES(key), TEXT(summary->folder), DIGEST(summary->facts)));
    struct entry_use oldest = {.at_ns = INT64_MAX};
    int count = 0;
    int r;
    for (; (r = cursor_step(&rows)) > 0; count++) {
        if (cursor_number(&rows, 1))
            return 0;
        if (cursor_number(&rows, 2) < oldest.at_ns)
            oldest = (struct entry_use){cursor_number(&rows, 0), cursor_number(&rows, 2)};
    }
    if (r == 0 && count >= STORE_VARIANT_LIMIT)
        r = dismiss(store, oldest.id, CAUSE(CROWDED_OUT));
    return r < 0 ? r : 1;
}

uint64_t store_size_of(const Stored__Entry *entry)
{
    return schema_space_for_blobs(entry->manifest.len + entry->result.len) +
           (entry->recipe.len > 0 ? schema_space_for_blobs(entry->headers.len + entry->recipe.len)
                                  : 0) +
           ROW_OVERHEAD;
}

static int add_recipe(struct store *store, int64_t id, const Stored__Entry *entry)
{
    const struct digest checksum = packing_checksum(entry->key, entry->headers, entry->recipe);
    return sql_run(store, "INSERT INTO recipes VALUES (?1, ?2, ?3, ?4)",
                   VALUES(NUMBER(id), entry->headers.len > 0 ? BYTES(entry->headers) : NOTHING,
                          DIGEST(checksum), BYTES(entry->recipe)));
}

int store_insert(struct store *store, const Stored__Entry *given,
                 const struct manifest_summary *summary)
{
    Stored__Entry entry = *given;
    int64_t kind = 0;
    int r = make_room_among_variants(store, entry.key, summary);
    if (r <= 0 || (r = find_kind(store, &entry, &kind)) < 0 ||
        (r = entry.headers.len > 0 ? parts_have(store, entry.headers) : 1) < 0)
        return r;
    if (r == 0)
        entry.recipe.len = 0;
    const bool is_recorded = entry.recipe.len > 0;
    /* Any failure ends the transaction, so SQLite need not copy pages to undo this alone. */
    r = sql_run(
        store,
        "INSERT OR FAIL INTO entries (" ENTRY_COLUMNS ", settled, size, checked_ns, used_ns)"
        " VALUES (?1, ?2, ?3, ?4, ?5, 0, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?13)",
        VALUES(BYTES(entry.key), TEXT(summary->folder), DIGEST(summary->facts),
               NUMBER(entry.compile_us), NUMBER(kind), NUMBER(entry.made_ns), NUMBER(entry.failed),
               TEXT(entry.name), is_recorded ? NUMBER(entry.source_hash) : NOTHING,
               is_recorded ? NUMBER(entry.job_hash) : NOTHING, NUMBER(summary->settled),
               NUMBER(store_size_of(&entry)), NUMBER(clock_ns(CLOCK_REALTIME))));
    const int64_t id = sqlite3_last_insert_rowid(store->db);
    if (r == 0)
        r = add_payload(store, id, entry.key, entry.manifest, entry.result);
    if (r == 0 && is_recorded)
        r = add_recipe(store, id, &entry);
    return r < 0 ? r : 1;
}

static Stored__Entry pack_addition(struct arena *arena, const struct addition *addition)
{
    Stored__Entry entry = STORED__ENTRY__INIT;
    entry.key = digest_blob(addition->key);
    entry.manifest = packing_compress(arena, message_pack(arena, &addition->manifest->base));
    entry.result = packing_compress(arena, addition->result);
    entry.compile_us = addition->compile_us;
    entry.made_ns = clock_ns(CLOCK_REALTIME);
    if (addition->recipe) {
        entry.name = (char *)addition->label->name;
        entry.toolchain = (char *)addition->label->toolchain;
        entry.arch = (char *)addition->label->arch;
        entry.failed = addition->label->failed;
        recipe_pack(arena, addition->recipe, &entry);
    }
    return entry;
}

static int count_addition(struct store *store, const Stored__Entry *entry, bool is_remote)
{
    return sql_run(store,
                   "UPDATE kinds SET misses = misses + 1 - ?3, remote_hits = remote_hits + ?3,"
                   " saved_us = saved_us + ?3 * ?4 WHERE toolchain = ?1 AND arch = ?2",
                   VALUES(TEXT(entry->toolchain), TEXT(entry->arch), NUMBER(is_remote),
                          NUMBER(entry->compile_us)));
}

int store_put(struct store *store, const struct addition *addition, uint64_t max_size)
{
    AUTO_ARENA struct arena arena = {0};
    const struct recipe *recipe = addition->recipe;
    Stored__Entry entry = pack_addition(&arena, addition);
    if (entry.manifest.len == 0 || entry.result.len == 0)
        return -ENOMEM;
    if (recipe && (store_size_of(&entry) > max_size / RECORDED_SHARE ||
                   wire__job__get_packed_size(recipe->job) > max_size / RECORDED_SHARE))
        entry.recipe = entry.headers = blob_of(NULL, 0);
    if (store_size_of(&entry) > max_size)
        return -EFBIG;
    const struct manifest_summary summary = store_summarize(addition->manifest);
    const blob event = recipe && !addition->is_remote
                           ? causes_explain(store, &arena, addition, &entry, &summary)
                           : blob_of(NULL, 0);

    int r = sql_begin(store);
    if (r == 0)
        r = sql_run(store, "DELETE FROM entries WHERE key = ?1 AND folder = ?2 AND facts = ?3",
                    VALUES(BYTES(entry.key), TEXT(summary.folder), DIGEST(summary.facts)));
    if (r == 0 && recipe && entry.recipe.len > 0)
        r = recipe_save_headers(store, recipe);
    if (r == 0 && (r = store_insert(store, &entry, &summary)) > 0)
        r = count_addition(store, &entry, addition->is_remote);
    if (r == 0 && event.len > 0)
        r = history_add_event(store, entry.made_ns, event);
    return finish_evicting(store, r, max_size);
}

static int move_entry(struct store *store, struct arena *arena, const struct digest *key,
                      int64_t *id, blob manifest, bool is_settled)
{
    const struct cursor row = select_payload(store, *id);
    int r = step_to_payload(&row, key);
    const size_t old_manifest_size = r > 0 ? cursor_blob(&row, 1).len : 0;
    const blob result = r > 0 ? blob_copy(arena, cursor_blob(&row, 2)) : blob_of(NULL, 0);
    cursor_end(&row);
    if (r <= 0)
        return r;
    const int64_t growth = (int64_t)schema_space_for_blobs(manifest.len + result.len) -
                           (int64_t)schema_space_for_blobs(old_manifest_size + result.len);
    r = sql_run(store,
                "INSERT INTO entries (" ENTRY_COLUMNS ", settled, size, checked_ns, used_ns)"
                " SELECT " ENTRY_COLUMNS
                ", ?2, max(size + ?3, ?5), ?4, ?4 FROM entries WHERE id = ?1",
                VALUES(NUMBER(*id), NUMBER(is_settled), NUMBER(growth),
                       NUMBER(clock_ns(CLOCK_REALTIME)), NUMBER(manifest.len + result.len)));
    if (r < 0 || sqlite3_changes(store->db) == 0)
        return r;
    const int64_t new_id = sqlite3_last_insert_rowid(store->db);
    if ((r = add_payload(store, new_id, digest_blob(key), manifest, result)) < 0 ||
        (r = sql_run(store, "UPDATE recipes SET id = ?2 WHERE id = ?1",
                     VALUES(NUMBER(*id), NUMBER(new_id)))) < 0 ||
        (r = delete_entry(store, *id)) < 0)
        return r;
    *id = new_id;
    return 0;
}

int store_restamp(struct store *store, const struct digest *key, int64_t *id,
                  const Wire__Manifest *manifest, uint64_t max_size)
{
    AUTO_ARENA struct arena arena = {0};
    const blob packed = packing_compress(&arena, message_pack(&arena, &manifest->base));
    int64_t new_id = *id;
    int r = packed.len > 0 ? sql_begin(store) : -ENOMEM;
    if (r == 0)
        r = move_entry(store, &arena, key, &new_id, packed, manifest_is_settled(manifest));
    if ((r = finish_evicting(store, r, max_size)) >= 0)
        *id = new_id;
    return r;
}

int store_remove(struct store *store, const int64_t *ids, size_t count, cause reason)
{
    int removed = 0;
    int r = sql_begin(store);
    for (size_t i = 0; i < count && r >= 0; i++)
        removed += (r = dismiss(store, ids[i], reason)) > 0;
    return sql_finish(store, r < 0 ? r : removed);
}

int store_mark_checked(struct store *store, int64_t id)
{
    return sql_run(store, "UPDATE entries SET checked_ns = ?2 WHERE id = ?1",
                   VALUES(NUMBER(id), NUMBER(clock_ns(CLOCK_REALTIME))));
}

static int compare_uses(const void *a, const void *b)
{
    const int64_t first = ((const struct entry_use *)a)->id;
    const int64_t second = ((const struct entry_use *)b)->id;
    return (first > second) - (first < second);
}

int store_mark_used(struct store *store, struct entry_use *uses, size_t count)
{
    qsort(uses, count, sizeof *uses, compare_uses);
    int r = sql_begin(store);
    for (size_t i = 0; i < count && r == 0;) {
        struct entry_use sum = {uses[i].id};
        for (; i < count && uses[i].id == sum.id; i++) {
            sum.at_ns = uses[i].at_ns > sum.at_ns ? uses[i].at_ns : sum.at_ns;
            sum.hits += uses[i].hits;
        }
        r = sql_run(store,
                    "UPDATE entries SET used_ns = max(used_ns, ?2), hits = hits + ?3 WHERE id = ?1",
                    VALUES(NUMBER(sum.id), NUMBER(sum.at_ns), NUMBER(sum.hits)));
    }
    return sql_finish(store, r);
}

int store_get_compiler(struct store *store, struct arena *arena, const struct digest *name,
                       blob *ret)
{
    AUTO_CURSOR const struct cursor row = cursor_start(
        store, "SELECT checksum, record FROM compilers WHERE name = ?1", VALUES(DIGEST(*name)));
    const int r = cursor_step(&row);
    if (r <= 0 || !packing_is_intact(cursor_blob(&row, 0), digest_blob(name), blob_of("", 0),
                                     cursor_blob(&row, 1)))
        return r < 0 ? r : 0;
    *ret = blob_copy(arena, cursor_blob(&row, 1));
    return 1;
}

int store_put_compiler(struct store *store, const struct digest *name, blob record)
{
    const struct digest checksum = packing_checksum(digest_blob(name), blob_of("", 0), record);
    int r = sql_begin(store);
    if (r == 0)
        r = sql_run(store, "REPLACE INTO compilers VALUES (?1, ?2, ?3)",
                    VALUES(DIGEST(*name), DIGEST(checksum), BYTES(record)));
    if (r == 0)
        r = sql_run(store, "DELETE FROM compilers WHERE rowid <= last_insert_rowid() - ?1",
                    VALUES(NUMBER(COMPILERS_KEPT)));
    return sql_finish(store, r);
}
