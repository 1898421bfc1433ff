#include "cache/store.h"

#include <errno.h>
#include <stdlib.h>
#include <zstd.h>

#include "cache/manifest.h"
#include "cache/schema.h"

enum {
    COMPRESSION_LEVEL = 3,
    /* Entropy coding would save a small blob little, and its tables cost a tenth of a hit. */
    SMALL_BLOB_LEVEL = -1,
    SMALL_BLOB_SIZE = 16 * 1024,
    ROW_OVERHEAD = 256, /* of the rows and indexes around an entry's blobs */
    /* Eviction frees this much beyond what it must, so that a full cache does not shrink its file
     * on every miss. */
    HEADROOM_PERCENT = 5,
    COMPILERS_KEPT = 256,
};

#define STATEMENTS(X)                                                                            \
    X(BEGIN, "BEGIN IMMEDIATE")                                                                  \
    X(COMMIT, "COMMIT")                                                                          \
    X(ROLLBACK, "ROLLBACK")                                                                      \
    X(LIST, "SELECT id, checked_ns, size, compile_us, settled FROM entries"                      \
            " WHERE key = ?1 AND (folder = '' OR folder = ?2) ORDER BY checked_ns DESC")         \
    X(LOAD, "SELECT checksum, manifest, result FROM payloads WHERE id = ?1")                     \
    X(MAKE_ROOM, "DELETE FROM entries WHERE key = ?1 AND folder = ?2 AND (facts = ?3 OR id IN"   \
                 " (SELECT id FROM entries WHERE key = ?1 AND folder = ?2 AND facts != ?3"       \
                 "  ORDER BY used_ns DESC LIMIT -1 OFFSET ?4))")                                 \
    X(ADD_ENTRY, "INSERT INTO entries VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7)")            \
    X(ADD_PAYLOAD, "INSERT INTO payloads VALUES (last_insert_rowid(), ?1, ?2, ?3)")              \
    X(EVICT, "DELETE FROM entries WHERE id = (SELECT id FROM entries ORDER BY used_ns LIMIT 1)") \
    X(REMOVE, "DELETE FROM entries WHERE id = ?1")                                               \
    X(MARK_CHECKED, "UPDATE entries SET checked_ns = ?2 WHERE id = ?1")                          \
    X(MARK_USED, "UPDATE entries SET used_ns = max(used_ns, ?2) WHERE id = ?1")                  \
    X(TOTALS, "SELECT entries, bytes FROM totals")                                               \
    X(GET_COMPILER, "SELECT checksum, record FROM compilers WHERE name = ?1")                    \
    X(PUT_COMPILER, "REPLACE INTO compilers VALUES (?1, ?2, ?3)")                                \
    X(FORGET_COMPILERS, "DELETE FROM compilers WHERE rowid <= last_insert_rowid() - ?1")

enum statement {
#define ENUMERATOR(name, sql) SQL_##name,
    STATEMENTS(ENUMERATOR)
#undef ENUMERATOR
        STATEMENT_COUNT
};

struct store {
    sqlite3 *db;
    sqlite3_stmt *statements[STATEMENT_COUNT];
    ZSTD_DCtx *decompressor;
};

struct value {
    enum { NO_MORE, IS_NUMBER, IS_TEXT, IS_BYTES } type;
    int64_t number;
    const void *data;
    size_t size;
};

#define NUMBER(n) ((struct value){.type = IS_NUMBER, .number = (int64_t)(n)})
#define TEXT(s) ((struct value){.type = IS_TEXT, .data = (s)})
#define BYTES(b) ((struct value){.type = IS_BYTES, .data = (b).data, .size = (b).len})
#define DIGEST(d) BYTES(blob_of((d).bytes, DIGEST_SIZE))
#define VALUES(...) ((const struct value[]){__VA_ARGS__, {0}})
#define AUTO_RESET __attribute__((cleanup(reset_statement)))

static void reset_statement(sqlite3_stmt *const *statement)
{
    sqlite3_reset(*statement);
}

static sqlite3_stmt *with_values(struct store *store, enum statement name,
                                 const struct value *values)
{
    sqlite3_stmt *statement = store->statements[name];
    for (int i = 1; values && values->type != NO_MORE; i++, values++) {
        if (values->type == IS_NUMBER)
            sqlite3_bind_int64(statement, i, values->number);
        else if (values->type == IS_TEXT)
            sqlite3_bind_text(statement, i, values->data, -1, SQLITE_STATIC);
        else
            sqlite3_bind_blob64(statement, i, values->data, values->size, SQLITE_STATIC);
    }
    return statement;
}

/* 1 for a row, 0 at the end. */
static int step(sqlite3_stmt *statement)
{
    const int status = sqlite3_step(statement);
    return status == SQLITE_ROW ? 1 : schema_errno(status);
}

static int run(struct store *store, enum statement name, const struct value *values)
{
    AUTO_RESET sqlite3_stmt *statement = with_values(store, name, values);
    return step(statement);
}

/* Ends a transaction whose work gave `outcome`. */
static int finish(struct store *store, int outcome)
{
    const int r = outcome < 0 ? outcome : run(store, SQL_COMMIT, NULL);
    if (r < 0)
        run(store, SQL_ROLLBACK, NULL);
    return r < 0 ? r : outcome;
}

static blob column_blob(sqlite3_stmt *statement, int column)
{
    const void *data = sqlite3_column_blob(statement, column);
    return blob_of(data, (size_t)sqlite3_column_bytes(statement, column));
}

/* It covers the key, so that a damaged index cannot serve another entry's intact bytes. */
static struct digest checksum_of(const struct digest *key, blob manifest, blob result)
{
    struct hasher hasher = hasher_start();
    hasher_add(&hasher, "key", key->bytes, DIGEST_SIZE);
    hasher_add(&hasher, "manifest", manifest.data, manifest.len);
    hasher_add(&hasher, "result", result.data, result.len);
    return hasher_finish(&hasher);
}

static bool is_intact(sqlite3_stmt *row, const struct digest *key, blob manifest, blob result)
{
    const struct digest computed = checksum_of(key, manifest, result);
    const blob stored = column_blob(row, 0);
    return digest_equals(&computed, stored.data, stored.len);
}

static bool compress(struct arena *arena, blob plain, blob *ret)
{
    const size_t bound = ZSTD_compressBound(plain.len);
    ret->data = arena_alloc(arena, bound);
    ret->len = ZSTD_compress(ret->data, bound, plain.data, plain.len,
                             plain.len < SMALL_BLOB_SIZE ? SMALL_BLOB_LEVEL : COMPRESSION_LEVEL);
    return !ZSTD_isError(ret->len);
}

static bool decompress(struct store *store, struct arena *arena, blob packed, blob *ret)
{
    const unsigned long long size = ZSTD_getFrameContentSize(packed.data, packed.len);
    if (size > INT32_MAX)
        return false;
    *ret = blob_of(arena_alloc(arena, size), size);
    return ZSTD_decompressDCtx(store->decompressor, ret->data, size, packed.data, packed.len) ==
           size;
}

int store_open(const char *folder, int patience_ms, struct store **ret)
{
#define SOURCE(name, sql) (sql),
    static const char *const sources[] = {STATEMENTS(SOURCE)};
#undef SOURCE
    struct store *store = calloc(1, sizeof *store);
    if (!store)
        return -ENOMEM;
    store->decompressor = ZSTD_createDCtx();
    int r = store->decompressor ? schema_connect(folder, patience_ms, &store->db) : -ENOMEM;
    for (size_t i = 0; i < STATEMENT_COUNT && r == 0; i++)
        r = schema_errno(sqlite3_prepare_v3(store->db, sources[i], -1, SQLITE_PREPARE_PERSISTENT,
                                            &store->statements[i], NULL));
    if (r < 0)
        store_close(store);
    else
        *ret = store;
    return r;
}

void store_close(struct store *store)
{
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(store->statements[i]);
    sqlite3_close(store->db);
    ZSTD_freeDCtx(store->decompressor);
    free(store);
}

int store_list(struct store *store, const struct digest *key, const char *folder, struct entry *ret,
               int capacity)
{
    AUTO_RESET sqlite3_stmt *rows =
        with_values(store, SQL_LIST, VALUES(DIGEST(*key), TEXT(folder)));
    int count = 0;
    int r = 0;
    while (count < capacity && (r = step(rows)) > 0)
        ret[count++] = (struct entry){.id = sqlite3_column_int64(rows, 0),
                                      .checked_ns = sqlite3_column_int64(rows, 1),
                                      .size = (uint64_t)sqlite3_column_int64(rows, 2),
                                      .compile_us = (uint64_t)sqlite3_column_int64(rows, 3),
                                      .settled = sqlite3_column_int(rows, 4)};
    return r < 0 ? r : count;
}

int store_load(struct store *store, struct arena *arena, const struct digest *key,
               struct entry *entry)
{
    AUTO_RESET sqlite3_stmt *row = with_values(store, SQL_LOAD, VALUES(NUMBER(entry->id)));
    const int r = step(row);
    if (r <= 0)
        return r;
    const blob manifest = column_blob(row, 1);
    const blob result = column_blob(row, 2);
    return is_intact(row, key, manifest, result) &&
           decompress(store, arena, manifest, &entry->manifest) &&
           decompress(store, arena, result, &entry->result);
}

int store_get_totals(struct store *store, struct store_totals *ret)
{
    AUTO_RESET sqlite3_stmt *row = with_values(store, SQL_TOTALS, NULL);
    const int r = step(row);
    if (r <= 0)
        return r < 0 ? r : -EUCLEAN;
    *ret = (struct store_totals){(uint64_t)sqlite3_column_int64(row, 0),
                                 (uint64_t)sqlite3_column_int64(row, 1)};
    return 0;
}

static int evict(struct store *store, uint64_t max_size)
{
    uint64_t goal = max_size;
    for (int evicted = 0;; evicted++) {
        struct store_totals totals;
        int r = store_get_totals(store, &totals);
        if (r < 0)
            return r;
        if (totals.bytes <= goal || (totals.entries <= 1 && totals.bytes <= max_size))
            return evicted;
        if ((r = run(store, SQL_EVICT, NULL)) < 0 || sqlite3_changes(store->db) == 0)
            return r < 0 ? r : -EUCLEAN;
        goal = max_size - max_size / 100 * HEADROOM_PERCENT;
    }
}

/* The file gives up its free pages only when the write-ahead log is folded into it. */
static int finish_evicting(struct store *store, int outcome, uint64_t max_size)
{
    const int evicted = finish(store, outcome < 0 ? outcome : evict(store, max_size));
    if (evicted > 0)
        sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    return evicted;
}

int store_trim(struct store *store, uint64_t max_size)
{
    return finish_evicting(store, run(store, SQL_BEGIN, NULL), max_size);
}

int store_put(struct store *store, const struct digest *key, const Wire__Manifest *manifest,
              blob result, uint64_t compile_us, uint64_t max_size)
{
    AUTO_ARENA struct arena arena = {0};
    blob inputs;
    if (!compress(&arena, message_pack(&arena, &manifest->base), &inputs) ||
        !compress(&arena, result, &result))
        return -ENOMEM;
    const uint64_t size = inputs.len + result.len + ROW_OVERHEAD;
    if (size > max_size)
        return -EFBIG;
    const struct digest facts = manifest_facts(manifest);
    const struct digest checksum = checksum_of(key, inputs, result);

    int r = run(store, SQL_BEGIN, NULL);
    if (r == 0)
        r = run(store, SQL_MAKE_ROOM,
                VALUES(DIGEST(*key), TEXT(manifest->folder), DIGEST(facts),
                       NUMBER(STORE_VARIANT_LIMIT - 1)));
    if (r == 0)
        r = run(store, SQL_ADD_ENTRY,
                VALUES(DIGEST(*key), TEXT(manifest->folder), DIGEST(facts),
                       NUMBER(manifest_is_settled(manifest)), NUMBER(size), NUMBER(compile_us),
                       NUMBER(clock_ns(CLOCK_REALTIME))));
    if (r == 0)
        r = run(store, SQL_ADD_PAYLOAD, VALUES(DIGEST(checksum), BYTES(inputs), BYTES(result)));
    return finish_evicting(store, r, max_size);
}

int store_remove(struct store *store, int64_t id)
{
    const int r = run(store, SQL_REMOVE, VALUES(NUMBER(id)));
    return r < 0 ? r : sqlite3_changes(store->db);
}

int store_mark_checked(struct store *store, int64_t id)
{
    return run(store, SQL_MARK_CHECKED, VALUES(NUMBER(id), NUMBER(clock_ns(CLOCK_REALTIME))));
}

int store_mark_used(struct store *store, const struct entry_use *uses, size_t count)
{
    int r = run(store, SQL_BEGIN, NULL);
    for (size_t i = 0; i < count && r == 0; i++)
        r = run(store, SQL_MARK_USED, VALUES(NUMBER(uses[i].id), NUMBER(uses[i].at_ns)));
    return finish(store, r);
}

int store_get_compiler(struct store *store, struct arena *arena, const struct digest *name,
                       blob *ret)
{
    AUTO_RESET sqlite3_stmt *row = with_values(store, SQL_GET_COMPILER, VALUES(DIGEST(*name)));
    const int r = step(row);
    if (r <= 0 || !is_intact(row, name, blob_of("", 0), column_blob(row, 1)))
        return r < 0 ? r : 0;
    *ret = blob_copy(arena, column_blob(row, 1));
    return 1;
}

int store_put_compiler(struct store *store, const struct digest *name, blob record)
{
    const struct digest checksum = checksum_of(name, blob_of("", 0), record);
    int r = run(store, SQL_BEGIN, NULL);
    if (r == 0)
        r = run(store, SQL_PUT_COMPILER, VALUES(DIGEST(*name), DIGEST(checksum), BYTES(record)));
    if (r == 0)
        r = run(store, SQL_FORGET_COMPILERS, VALUES(NUMBER(COMPILERS_KEPT)));
    return finish(store, r);
}
