#include "cache/catalog.h"

#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "protocol/decode.h"

enum { NAMED_KEY_BYTES = 5, NAMED_FACTS_BYTES = ENTRY_NAME_LENGTH / 2 - NAMED_KEY_BYTES };

const char *catalog_entry_name(struct arena *arena, blob key, blob facts)
{
    struct text name = {.arena = arena};
    text_add_hex(&name, key.data, key.len < NAMED_KEY_BYTES ? key.len : NAMED_KEY_BYTES);
    text_add_hex(&name, facts.data, facts.len < NAMED_FACTS_BYTES ? facts.len : NAMED_FACTS_BYTES);
    return text_string(&name);
}

static uint64_t amount_in(const struct cursor *row, int column)
{
    const int64_t number = cursor_number(row, column);
    return number > 0 ? (uint64_t)number : 0;
}

int catalog_get(struct store *store, struct arena *arena, int64_t id, struct listing *ret)
{
    AUTO_CURSOR const struct cursor row =
        cursor_start(store,
                     "SELECT key, facts, folder, name, toolchain, arch, failed, size, compile_us,"
                     " entries.hits, made_ns, used_ns, source_hash IS NOT NULL, job_hash"
                     " FROM entries LEFT JOIN kinds ON kinds.id = kind WHERE entries.id = ?1",
                     VALUES(NUMBER(id)));
    const int r = cursor_step(&row);
    if (r <= 0)
        return r;
    const blob key = cursor_blob(&row, 0);
    *ret = (struct listing){.id = id,
                            .entry_name = catalog_entry_name(arena, key, cursor_blob(&row, 1)),
                            .scope = arena_strdup(arena, cursor_text(&row, 2)),
                            .label = {arena_strdup(arena, cursor_text(&row, 3)),
                                      arena_strdup(arena, cursor_text(&row, 4)),
                                      arena_strdup(arena, cursor_text(&row, 5)),
                                      cursor_number(&row, 6)},
                            .size = amount_in(&row, 7),
                            .compile_us = amount_in(&row, 8),
                            .hits = amount_in(&row, 9),
                            .made_ns = (int64_t)amount_in(&row, 10),
                            .used_ns = (int64_t)amount_in(&row, 11),
                            .is_recorded = cursor_number(&row, 12),
                            .job_hash = cursor_number(&row, 13)};
    if (key.len == DIGEST_SIZE)
        memcpy(ret->key.bytes, key.data, DIGEST_SIZE);
    return 1;
}

int catalog_open(struct store *store, struct arena *arena, const struct listing *listing,
                 Wire__Manifest **ret_manifest, Wire__Result **ret_result)
{
    struct entry entry = {.id = listing->id};
    const int r = store_load(store, arena, &listing->key, &entry);
    if (r <= 0)
        return r;
    *ret_manifest = decode_in_place(arena, &wire__manifest__descriptor, entry.manifest, 0);
    if (ret_result)
        *ret_result = decode_in_place(arena, &wire__result__descriptor, entry.result, 0);
    return *ret_manifest && (!ret_result || *ret_result);
}

/* The plus signs keep the planner from indexes that would make it visit every row at random. */
#define SELECT_BY(order)                                                                         \
    "SELECT id FROM entries WHERE (?1 IS NULL OR coalesce(name, '') GLOB ?1) AND"                \
    " (?4 = 0 OR +used_ns >= ?4) AND (?5 = 0 OR +used_ns < ?5) AND (coalesce(?2, ?3) IS NULL OR" \
    " kind IN (SELECT id FROM kinds WHERE lower(toolchain) GLOB lower(coalesce(?2, '*')) AND"    \
    " lower(arch) GLOB lower(coalesce(?3, '*')))) ORDER BY " order " DESC LIMIT ?6"

int catalog_select(struct store *store, struct arena *arena, const struct selection *selection,
                   enum order order, uint64_t limit, id_list *ret)
{
    static const char *const statements[] = {
        [BY_ID] = SELECT_BY("id"),           [BY_RECENCY] = SELECT_BY("used_ns"),
        [BY_COST] = SELECT_BY("compile_us"), [BY_SIZE] = SELECT_BY("size"),
        [BY_HITS] = SELECT_BY("hits"),       [BY_SAVING] = SELECT_BY("hits * compile_us")};
    return sql_get_ids(store, arena, statements[order],
                       VALUES(TEXT(selection->name), TEXT(selection->toolchain),
                              TEXT(selection->arch), NUMBER(selection->used_after_ns),
                              NUMBER(selection->used_before_ns),
                              NUMBER(limit > 0 ? limit : INT64_MAX)),
                       ret);
}

int catalog_find(struct store *store, struct arena *arena, const char *start, id_list *ret)
{
    start = string_normalize(arena, start);
    const size_t length = strlen(start);
    if (length < SHORTEST_ENTRY_NAME || start[strspn(start, "0123456789abcdef")])
        return -EINVAL;
    uint8_t lowest[NAMED_KEY_BYTES];
    uint8_t highest[DIGEST_SIZE];
    size_t known = 0;
    for (; known < NAMED_KEY_BYTES && 2 * known + 1 < length; known++)
        lowest[known] = (uint8_t)strtoul(arena_copy(arena, start + 2 * known, 2), NULL, 16);
    memcpy(memset(highest, 0xff, sizeof highest), lowest, known);
    AUTO_CURSOR const struct cursor rows = cursor_start(
        store, "SELECT id, key, facts FROM entries WHERE key BETWEEN ?1 AND ?2",
        VALUES(BYTES(blob_of(lowest, known)), BYTES(blob_of(highest, sizeof highest))));
    int r;
    while ((r = cursor_step(&rows)) > 0)
        if (starts_with(catalog_entry_name(arena, cursor_blob(&rows, 1), cursor_blob(&rows, 2)),
                        start))
            PUSH(arena, *ret, cursor_number(&rows, 0));
    return r;
}

int catalog_list_kinds(struct store *store, struct arena *arena, kind_list *ret)
{
    AUTO_CURSOR const struct cursor rows = cursor_start(
        store,
        "SELECT toolchain, arch, entries, bytes, hits, remote_hits, misses, saved_us FROM kinds"
        " WHERE max(entries, hits, remote_hits, misses) > 0 ORDER BY bytes DESC",
        NULL);
    int r;
    while ((r = cursor_step(&rows)) > 0)
        PUSH(arena, *ret,
             (struct kind){arena_strdup(arena, cursor_text(&rows, 0)),
                           arena_strdup(arena, cursor_text(&rows, 1)), amount_in(&rows, 2),
                           amount_in(&rows, 3), amount_in(&rows, 4), amount_in(&rows, 5),
                           amount_in(&rows, 6), amount_in(&rows, 7)});
    return r;
}

int catalog_zero_kinds(struct store *store)
{
    return sql_run(store, "UPDATE kinds SET hits = 0, remote_hits = 0, misses = 0, saved_us = 0",
                   NULL);
}
