#include "server/storage.h"

#include <errno.h>

#include "base/log.h"
#include "base/text.h"
#include "cache/location.h"
#include "cache/schema.h"

/* Readers wait only while another process recovers the log. */
enum { READER_PATIENCE_MS = 200, WRITER_PATIENCE_MS = 2000 };
enum { PENDING_EVENT_LIMIT = 1024 };

static ino_t database_inode(const struct storage *storage)
{
    struct stat status;
    return stat(storage->database_path, &status) == 0 ? status.st_ino : 0;
}

void storage_open(struct storage *storage, const struct settings *settings)
{
    *storage = (struct storage){.settings = *settings};
    uv_mutex_init(&storage->spares_lock);
    int r = location_choose(&storage->arena, settings, &storage->folder);
    storage->counters = counters_open(r == 0 ? storage->folder : NULL);
    storage->database_path = arena_printf(&storage->arena, "%s/" SCHEMA_FILE_NAME, storage->folder);
    if (r == 0 && (r = schema_prepare(storage->folder)) == 0)
        r = store_open(storage->folder, READER_PATIENCE_MS, &storage->reader);
    storage->database_inode = database_inode(storage);
    if (r < 0) {
        storage->problem = arena_printf(&storage->arena, "cannot use the cache in %s: %s",
                                        storage->folder, schema_describe(r));
        log_problem("%s", storage->problem);
    }
}

void storage_close(struct storage *storage)
{
    if (storage->reader)
        storage_write_uses(storage, storage->reader, &storage->pending);
    FOR_EACH(spare, storage->spares)
        store_close(*spare);
    if (storage->reader)
        store_close(storage->reader);
    recent_clear(&storage->recent);
    uv_mutex_destroy(&storage->spares_lock);
    arena_release(&storage->arena);
}

bool storage_is_replaced(const struct storage *storage)
{
    return storage->has_recovered || database_inode(storage) != storage->database_inode;
}

int storage_check(struct storage *storage, int result)
{
    if (result < 0 && result != -EFBIG)
        log_problem("%s: %s", storage->database_path, schema_describe(result));
    if (result == -EUCLEAN && !storage_is_replaced(storage))
        schema_set_aside(storage->folder);
    return result;
}

int storage_count_evictions(struct storage *storage, int result)
{
    if (storage_check(storage, result) > 0)
        counters_add(storage->counters, COUNTER_evictions, result);
    return result;
}

struct store *storage_borrow(struct storage *storage)
{
    struct store *store = NULL;
    uv_mutex_lock(&storage->spares_lock);
    if (storage->spares.count > 0)
        store = storage->spares.items[--storage->spares.count];
    uv_mutex_unlock(&storage->spares_lock);
    if (!store && storage->reader && !storage_is_replaced(storage))
        storage_check(storage, store_open(storage->folder, WRITER_PATIENCE_MS, &store));
    return store;
}

void storage_return(struct storage *storage, struct store *store)
{
    if (!store)
        return;
    uv_mutex_lock(&storage->spares_lock);
    PUSH(&storage->arena, storage->spares, store);
    uv_mutex_unlock(&storage->spares_lock);
}

void storage_note_use(struct storage *storage, int64_t entry_id)
{
    struct use_batch *batch = &storage->pending;
    struct entry_use use = {entry_id, clock_ns(CLOCK_REALTIME), 1};
    if (batch->uses.count > 0 && batch->uses.items[batch->uses.count - 1].id == entry_id)
        use.hits += batch->uses.items[--batch->uses.count].hits;
    PUSH(&batch->arena, batch->uses, use);
    storage->latest_use = entry_id;
}

void storage_take_back_use(struct storage *storage, int64_t entry_id)
{
    PUSH(&storage->pending.arena, storage->pending.uses, (struct entry_use){entry_id, 0, -1});
}

void storage_note_event(struct storage *storage, const Stored__Event *event)
{
    struct use_batch *batch = &storage->pending;
    if (batch->events.count >= PENDING_EVENT_LIMIT)
        return;
    const blob record = message_pack(&batch->arena, &event->base);
    PUSH(&batch->arena, batch->events, (struct noted_event){clock_ns(CLOCK_REALTIME), record});
}

struct use_batch storage_take_uses(struct storage *storage)
{
    const struct use_batch batch = storage->pending;
    storage->pending = (struct use_batch){0};
    return batch;
}

static int write_events(struct storage *storage, struct store *store, const struct use_batch *batch)
{
    int r = sql_begin(store);
    for (size_t i = 0; i < batch->events.count && r == 0; i++)
        r = history_repeat_event(store, batch->events.items[i].at_ns,
                                 batch->events.items[i].record);
    return sql_finish(store, r < 0 ? r : store_evict(store, storage->max_size));
}

void storage_write_uses(struct storage *storage, struct store *store, struct use_batch *batch)
{
    if (store && batch->uses.count > 0)
        storage_check(storage, store_mark_used(store, batch->uses.items, batch->uses.count));
    if (store && batch->events.count > 0)
        storage_count_evictions(storage, write_events(storage, store, batch));
    arena_release(&batch->arena);
    *batch = (struct use_batch){0};
}

void storage_keep(struct storage *storage, struct arena *arena, const struct digest *key,
                  const Wire__Request *request, Wire__Reply *reply, struct use_batch *uses)
{
    const Wire__Manifest *manifest =
        message_unpack(arena, &wire__manifest__descriptor, reply->manifest);
    const struct label label = recipe_label(arena, request, reply);
    struct recipe recipe;
    const struct addition addition = {.key = key,
                                      .manifest = manifest,
                                      .result = reply->result,
                                      .compile_us = reply->compile_us,
                                      .is_remote = reply->is_remote,
                                      .label = &label,
                                      .recipe =
                                          recipe_of(arena, request, &recipe) ? &recipe : NULL};
    struct store *store = storage_borrow(storage);
    /* Eviction must know of the latest hits. */
    storage_write_uses(storage, store, uses);
    int r = -EIO;
    if (store && manifest)
        r = storage_count_evictions(storage, store_put(store, &addition, storage->max_size));
    storage_return(storage, store);

    if (r == -EFBIG) {
        reply->bypass = WIRE__BYPASS__TOO_LARGE;
        reply->note = "the result is larger than the cache's size cap";
    } else if (r < 0) {
        reply->bypass = WIRE__BYPASS__NO_STORE;
        reply->note = storage->problem ? (char *)storage->problem
                                       : arena_printf(arena, "cannot write to %s: %s",
                                                      storage->database_path, strerror(-r));
    }
}

/* A write that nobody waits for. */
struct chore {
    uv_work_t work;
    struct arena arena;
    struct storage *storage;
    struct use_batch uses;
    struct digest compiler_name;
    blob compiler;
    bool trims;
};

static void do_chore(uv_work_t *work)
{
    struct chore *chore = CONTAINER_OF(work, struct chore, work);
    struct storage *storage = chore->storage;
    struct store *store = storage_borrow(storage);
    storage_write_uses(storage, store, &chore->uses);
    if (store && chore->compiler.len > 0)
        storage_check(storage, store_put_compiler(store, &chore->compiler_name, chore->compiler));
    if (store && chore->trims)
        storage_count_evictions(storage, store_trim(store, storage->max_size));
    storage_return(storage, store);
}

static void free_chore(uv_work_t *work, int status)
{
    (void)status;
    struct chore *chore = CONTAINER_OF(work, struct chore, work);
    chore->storage->chores_finished++;
    arena_release_owner(&chore->arena);
}

static void queue_chore(struct storage *storage, uv_loop_t *loop, struct chore plan)
{
    struct chore *chore = ARENA_OWNER(struct chore);
    plan.arena = chore->arena;
    plan.storage = storage;
    plan.compiler = blob_copy(&plan.arena, plan.compiler);
    *chore = plan;
    storage->chores_queued++;
    uv_queue_work(loop, &chore->work, do_chore, free_chore);
}

void storage_flush_uses(struct storage *storage, uv_loop_t *loop)
{
    if (storage->pending.uses.count > 0 || storage->pending.events.count > 0)
        queue_chore(storage, loop, (struct chore){.uses = storage_take_uses(storage)});
    struct store_totals totals;
    if (storage->recent.entries && store_get_totals(storage->reader, &totals) == 0 &&
        totals.cleared_ns != storage->cleared_ns) {
        storage->cleared_ns = totals.cleared_ns;
        recent_clear(&storage->recent);
    }
}

void storage_save_compiler(struct storage *storage, uv_loop_t *loop, const struct digest *name,
                           blob record)
{
    queue_chore(storage, loop, (struct chore){.compiler_name = *name, .compiler = record});
}

void storage_set_cap(struct storage *storage, uv_loop_t *loop, uint64_t max_size)
{
    storage->max_size = max_size ? max_size : UINT64_MAX;
    struct store_totals totals;
    if (storage->reader && store_get_totals(storage->reader, &totals) == 0 &&
        totals.bytes > storage->max_size)
        queue_chore(storage, loop, (struct chore){.trims = true});
}

static void try_cache(uv_work_t *work)
{
    struct storage *storage = CONTAINER_OF(work, struct storage, retry);
    AUTO_ARENA struct arena arena = {0};
    const char *folder;
    struct store *store;
    if (location_choose(&arena, &storage->settings, &folder) < 0 || schema_prepare(folder) < 0 ||
        store_open(folder, READER_PATIENCE_MS, &store) < 0)
        return;
    store_close(store);
    storage->has_recovered = true;
}

static void on_cache_tried(uv_work_t *work, int status)
{
    (void)status;
    CONTAINER_OF(work, struct storage, retry)->is_retrying = false;
}

void storage_retry(struct storage *storage, uv_loop_t *loop)
{
    if (!storage->problem || storage->is_retrying)
        return;
    storage->is_retrying = true;
    uv_queue_work(loop, &storage->retry, try_cache, on_cache_tried);
}
