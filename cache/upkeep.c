#include "cache/upkeep.h"

#include <errno.h>
#include <fcntl.h>

#include "cache/manifest.h"
#include "cache/packing.h"
#include "cache/sql.h"

/* A daemon that waits to write polls the lock every 100 ms at most, so the pause lets it in. */
enum { FIRST_BATCH = 64, BATCH_MS = 300, PAUSE_MS = 110 };

#define SUM_OF_BYTES                                                                            \
    "(SELECT coalesce(sum(size), 0) FROM entries) + (SELECT coalesce(sum(size), 0) FROM parts)" \
    " + (SELECT coalesce(sum(length(record) + 24), 0) FROM events)"                             \
    " + (SELECT 48 * count(*) FROM departures)"

int upkeep_remove(struct store *store, id_list ids, cause reason, progress_report *progress)
{
    int removed = 0;
    sql_expect_bulk(store);
    for (size_t done = 0, count = FIRST_BATCH; done < ids.count;) {
        count = count < ids.count - done ? count : ids.count - done;
        const int64_t started_ms = monotonic_ms();
        const int r = store_remove(store, ids.items + done, count, reason);
        if (r < 0)
            return r;
        removed += r;
        progress(done += count, ids.count);
        const int64_t elapsed_ms = monotonic_ms() - started_ms;
        count = elapsed_ms < BATCH_MS ? 2 * count : (count + 1) / 2;
        if (done < ids.count && elapsed_ms >= BATCH_MS / 2)
            usleep(PAUSE_MS * 1000);
    }
    int r = sql_begin(store);
    r = sql_finish(store, r < 0 ? r : parts_sweep(store));
    sql_shrink(store);
    return r < 0 ? r : removed;
}

int upkeep_clear(struct store *store, progress_report *progress)
{
    AUTO_ARENA struct arena arena = {0};
    id_list ids = {0};
    /* From the file's end, so that no page has to move as it shrinks. */
    int r = catalog_select(store, &arena, &(struct selection){0}, BY_ID, 0, &ids);
    const int removed = r < 0 ? r : upkeep_remove(store, ids, CAUSE(CLEARED), progress);
    if (removed < 0)
        return removed;
    if ((r = sql_begin(store)) == 0 && (r = history_trim(store, 0)) == 0)
        r = sql_run(store, "UPDATE totals SET cleared_ns = ?1",
                    VALUES(NUMBER(clock_ns(CLOCK_REALTIME))));
    /* Deleted rows stay readable in the pages that remain, until those are written anew. */
    if ((r = sql_finish(store, r)) == 0)
        r = sql_run(store, "VACUUM", NULL);
    sql_shrink(store);
    return r < 0 ? r : removed;
}

int upkeep_is_stale(struct store *store, const struct listing *listing)
{
    AUTO_ARENA struct arena arena = {0};
    Wire__Manifest *manifest;
    int r = catalog_open(store, &arena, listing, &manifest, NULL);
    if (r <= 0)
        return r;
    struct recipe recipe;
    if ((r = recipe_load(store, &arena, listing->id, &recipe)) < 0)
        return r;
    /* Without the folder, a relative path cannot be judged. */
    for (size_t i = 0; i < manifest->n_inputs && r == 0; i++)
        if (*manifest->inputs[i]->path != '/')
            return 0;
    AUTO_CLOSE const int folder_fd = r > 0 ? open(recipe.folder, O_PATH | O_CLOEXEC) : -1;
    return manifest_verify(&arena, folder_fd, manifest) == MANIFEST_STALE;
}

static int check_structure(struct store *store, struct arena *arena, struct verdict *verdict)
{
    AUTO_CURSOR const struct cursor rows = cursor_start(store, "PRAGMA integrity_check(10)", NULL);
    int r;
    while ((r = cursor_step(&rows)) > 0)
        if (!equals(cursor_text(&rows, 0), "ok"))
            PUSH(arena, verdict->flaws, arena_strdup(arena, cursor_text(&rows, 0)));
    return r;
}

/* 1 or 0. `sound_set` spares reading one set of headers for each of its kernels. */
static int is_sound(struct store *store, int64_t id, struct digest *sound_set)
{
    AUTO_ARENA struct arena arena = {0};
    struct listing listing;
    Wire__Manifest *manifest;
    Wire__Result *result;
    struct recipe recipe;
    int r = catalog_get(store, &arena, id, &listing);
    if (r <= 0 || (r = catalog_open(store, &arena, &listing, &manifest, &result)) <= 0 ||
        !listing.is_recorded || (r = recipe_load(store, &arena, id, &recipe)) <= 0 ||
        recipe.headers.len == 0 ||
        digest_equals(sound_set, recipe.headers.data, recipe.headers.len))
        return r;
    if ((r = recipe_load_headers(store, &arena, &recipe)) > 0)
        memcpy(sound_set->bytes, recipe.headers.data, DIGEST_SIZE);
    return r;
}

static int check_content(struct store *store, struct arena *arena, progress_report *progress,
                         struct verdict *verdict)
{
    id_list ids = {0};
    int r = sql_get_ids(store, arena,
                        "SELECT id FROM entries LEFT JOIN recipes USING (id) ORDER BY headers, id",
                        NULL, &ids);
    struct digest sound_set = {0};
    for (; verdict->entries < ids.count && r >= 0; verdict->entries++) {
        if ((r = is_sound(store, ids.items[verdict->entries], &sound_set)) == 0)
            PUSH(arena, verdict->damaged, ids.items[verdict->entries]);
        progress(verdict->entries + 1, ids.count);
    }
    if (r >= 0)
        r = sql_run(store,
                    "SELECT 1 FROM totals WHERE entries = (SELECT count(*) FROM entries)"
                    " AND bytes = " SUM_OF_BYTES,
                    NULL);
    verdict->has_wrong_totals = r == 0;
    return r < 0 ? r : 0;
}

int upkeep_verify(struct store *store, struct arena *arena, progress_report *progress,
                  struct verdict *ret)
{
    *ret = (struct verdict){0};
    /* One snapshot, in which an entry that is evicted meanwhile does not look damaged. */
    int r = sql_run(store, "BEGIN", NULL);
    if (r == 0 && (r = check_structure(store, arena, ret)) == 0 && ret->flaws.count == 0)
        r = check_content(store, arena, progress, ret);
    sql_run(store, "ROLLBACK", NULL);
    if (r == -EUCLEAN)
        PUSH(arena, ret->flaws, "its tables cannot be read");
    return r == -EUCLEAN ? 0 : r;
}

int upkeep_repair(struct store *store, const struct verdict *verdict, progress_report *progress)
{
    int r = upkeep_remove(store, verdict->damaged, CAUSE(DAMAGED), progress);
    if (r < 0 || !verdict->has_wrong_totals)
        return r;
    return sql_run(store,
                   "UPDATE totals SET entries = (SELECT count(*) FROM entries),"
                   " bytes = " SUM_OF_BYTES,
                   NULL);
}
