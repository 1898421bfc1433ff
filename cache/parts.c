#include "cache/parts.h"

#include <errno.h>

#include "cache/packing.h"
#include "cache/sql.h"
#include "protocol/frame.h"

enum { PART_OVERHEAD = 96, MEMBER_OVERHEAD = 24 };

struct digest parts_digest(enum part_type type, blob plain)
{
    struct hasher hasher = hasher_start();
    hasher_add(&hasher, type == PART_SET ? "set" : "text", plain.data, plain.len);
    return hasher_finish(&hasher);
}

int parts_load(struct store *store, struct arena *arena, enum part_type type, blob digest,
               blob *ret)
{
    AUTO_CURSOR const struct cursor row =
        cursor_start(store, "SELECT data FROM parts WHERE digest = ?1", VALUES(BYTES(digest)));
    const int r = cursor_step(&row);
    if (r <= 0 ||
        !packing_decompress(store->decompressor, arena, cursor_blob(&row, 0), JOB_SIZE_LIMIT, ret))
        return r < 0 ? r : 0;
    const struct digest computed = parts_digest(type, *ret);
    return digest_equals(&computed, digest.data, digest.len);
}

int parts_load_set(struct store *store, struct arena *arena, blob digest, Stored__HeaderSet **ret)
{
    blob plain = {0};
    const int r = digest.len > 0 ? parts_load(store, arena, PART_SET, digest, &plain) : 1;
    return r <= 0 ? r
                  : (*ret = message_unpack(arena, &stored__header_set__descriptor, plain)) != NULL;
}

int parts_have(struct store *store, blob digest)
{
    return sql_run(store, "SELECT 1 FROM parts WHERE digest = ?1", VALUES(BYTES(digest)));
}

static int add(struct store *store, blob digest, blob plain, size_t members)
{
    AUTO_ARENA struct arena arena = {0};
    const blob packed = packing_compress(&arena, plain);
    if (packed.len == 0)
        return -ENOMEM;
    const size_t size = packed.len + PART_OVERHEAD + members * MEMBER_OVERHEAD;
    return sql_run(store, "INSERT INTO parts VALUES (NULL, ?1, ?2, ?3)",
                   VALUES(BYTES(digest), NUMBER(size), BYTES(packed)));
}

int parts_add_text(struct store *store, blob digest, blob plain)
{
    const int r = parts_have(store, digest);
    return r == 0 ? add(store, digest, plain, 0) : r < 0 ? r : 0;
}

int parts_add_set(struct store *store, blob digest, blob plain)
{
    AUTO_ARENA struct arena arena = {0};
    const Stored__HeaderSet *set = message_unpack(&arena, &stored__header_set__descriptor, plain);
    int r = parts_have(store, digest);
    if (r != 0 || !set)
        return r < 0 ? r : 0;
    id_list texts = {0};
    for (size_t i = 0; i < set->n_headers && r == 0; i++)
        r = sql_get_ids(store, &arena, "SELECT id FROM parts WHERE digest = ?1",
                        VALUES(BYTES(set->headers[i]->digest)), &texts);
    if (r < 0 || texts.count != set->n_headers)
        return r;
    r = add(store, digest, plain, texts.count);
    const int64_t owner = sqlite3_last_insert_rowid(store->db);
    for (size_t i = 0; i < texts.count && r == 0; i++)
        r = sql_run(store, "INSERT OR IGNORE INTO members VALUES (?1, ?2)",
                    VALUES(NUMBER(owner), NUMBER(texts.items[i])));
    return r;
}

int parts_sweep(struct store *store)
{
    const int r = sql_run(store,
                          "DELETE FROM members WHERE owner NOT IN (SELECT id FROM parts WHERE"
                          " EXISTS (SELECT 1 FROM recipes WHERE headers = digest))",
                          NULL);
    return r < 0 ? r
                 : sql_run(store,
                           "DELETE FROM parts WHERE"
                           " NOT EXISTS (SELECT 1 FROM members WHERE part = parts.id) AND"
                           " NOT EXISTS (SELECT 1 FROM recipes WHERE headers = digest)",
                           NULL);
}
