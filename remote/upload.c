#include "remote/upload.h"

#include <stdio.h>
#include <utlist.h>

#include "base/log.h"
#include "remote/entry.h"

enum {
    /* Fewer than the loop has threads, since misses need some. */
    RUNNING_LIMIT = 3,
    QUEUE_BYTE_LIMIT = 256 << 20,
    ATTEMPT_LIMIT = 8,
    FIRST_REST_MS = 250,
    LONGEST_REST_MS = 60 * 1000,
    REST_POLL_MS = 50,
};

struct upload {
    struct arena arena;
    struct upload_queue *queue;
    struct remote_query query;
    Wire__Reply reply;
    int slot;
    struct lease *lease;
    unsigned attempts;
    bool is_last_attempt;
    bool was_refused;

    struct survey *survey;
    uv_work_t work;
    struct arena sealed_arena;
    struct operation put; /* without a name if the result is too large */
    struct upload *prev, *next;
};

struct upload_queue {
    struct remote_store *store;
    struct upload *waiting;
    unsigned running;
    size_t bytes;
    uv_timer_t rest;
    uint64_t rest_ms; /* 0 unless the latest upload has failed */
    uint64_t rest_end_ms;
};

static size_t size_of(const Wire__Reply *reply)
{
    return reply->result.len + reply->manifest.len;
}

static void discard(struct upload *upload, enum lease_end end)
{
    lease_release(&upload->lease, end);
    upload->queue->bytes -= size_of(&upload->reply);
    upload->queue->store->remote->duties--;
    arena_release_owner(&upload->arena);
}

static void run_queue(struct upload_queue *queue);

static void finish(struct upload *upload, enum lease_end end)
{
    struct upload_queue *queue = upload->queue;
    queue->running--;
    discard(upload, end);
    run_queue(queue);
}

static void on_rest_tick(uv_timer_t *timer)
{
    struct upload_queue *queue = CONTAINER_OF(timer, struct upload_queue, rest);
    if (uv_now(timer->loop) < queue->rest_end_ms && !queue->store->remote->is_hurried)
        return;
    uv_timer_stop(timer);
    run_queue(queue);
}

static void start_rest(struct upload_queue *queue)
{
    if (uv_is_active((uv_handle_t *)&queue->rest))
        return;
    queue->rest_ms = queue->rest_ms == 0                    ? FIRST_REST_MS
                     : queue->rest_ms * 2 < LONGEST_REST_MS ? queue->rest_ms * 2
                                                            : LONGEST_REST_MS;
    queue->rest_end_ms = uv_now(queue->rest.loop) + queue->rest_ms;
    uv_timer_start(&queue->rest, on_rest_tick, REST_POLL_MS, REST_POLL_MS);
}

static void fail(struct upload *upload, const char *problem, bool may_pass)
{
    struct upload_queue *queue = upload->queue;
    log_problem("cannot publish to %s: %s", queue->store->address.shown, problem);
    snprintf(queue->store->upload_problem, REMOTE_PROBLEM_SIZE, "%s", problem);
    if (!may_pass) {
        finish(upload, LEASE_UNSHAREABLE);
        return;
    }
    queue->running--;
    DL_APPEND(queue->waiting, upload);
    /* A daemon in a hurry does not try all its uploads on a store that is down. */
    const bool gives_up = upload->is_last_attempt && queue->rest_ms > 0;
    struct upload *all = queue->waiting;
    struct upload *next;
    queue->waiting = NULL;
    DL_FOREACH_SAFE(all, upload, next) {
        /* Other nodes must not wait for a store to recover. */
        lease_release(&upload->lease, LEASE_UNSHAREABLE);
        if (gives_up || upload->attempts >= ATTEMPT_LIMIT)
            discard(upload, LEASE_UNSHAREABLE);
        else
            DL_APPEND(queue->waiting, upload);
    }
    start_rest(queue);
}

static void succeed(struct upload *upload)
{
    upload->queue->rest_ms = 0;
    upload->queue->store->upload_problem[0] = '\0';
    finish(upload, LEASE_PUBLISHED);
}

static void start_sealing(struct upload *upload);

static void on_put(void *asker, struct operation *operation)
{
    struct upload *upload = asker;
    struct remote_store *store = upload->queue->store;
    if (operation->answer == ANSWER_REFUSED && !upload->was_refused) {
        /* The credentials may have been renewed. */
        upload->was_refused = true;
        remote_store_prepare(store);
        start_sealing(upload);
        return;
    }
    if (operation->answer != ANSWER_YES) {
        upload->slot = UPLOAD_ANY_SLOT;
        fail(upload, operation->problem, operation->answer == ANSWER_FAILED);
        return;
    }
    counters_add(store->remote->counters, COUNTER_remote_uploads, 1);
    succeed(upload);
}

static void seal_entry(uv_work_t *work)
{
    struct upload *upload = CONTAINER_OF(work, struct upload, work);
    const struct seal *seal = &upload->queue->store->seal;
    AUTO_ARENA struct arena arena = {0};
    blob content;
    upload->put = (struct operation){.action = ACTION_PUT};
    if (!entry_pack(&arena, &upload->reply, &content))
        return;
    upload->put.name =
        seal_name(&upload->sealed_arena, seal, &upload->query.key, (unsigned)upload->slot);
    upload->put.body = seal_close(&upload->sealed_arena, seal, upload->put.name, content);
}

static void on_sealed(uv_work_t *work, int status)
{
    (void)status;
    struct upload *upload = CONTAINER_OF(work, struct upload, work);
    if (!upload->put.name) {
        fail(upload, "a result is over 64 MiB when compressed", false);
        return;
    }
    remote_store_ask(upload->queue->store, upload->put, on_put, upload);
    arena_release(&upload->sealed_arena);
}

static void start_sealing(struct upload *upload)
{
    uv_queue_work(upload->queue->rest.loop, &upload->work, seal_entry, on_sealed);
}

static void on_surveyed(void *asker)
{
    struct upload *upload = asker;
    const struct survey_result result = *survey_result(upload->survey);
    survey_drop(upload->survey);
    if (result.outcome == SURVEY_FAILED) {
        fail(upload, upload->queue->store->problem, true);
    } else if (result.outcome == SURVEY_FOUND) {
        succeed(upload);
    } else {
        upload->slot = (int)result.slot;
        start_sealing(upload);
    }
}

static void run_queue(struct upload_queue *queue)
{
    while (queue->waiting && queue->running < RUNNING_LIMIT &&
           !uv_is_active((uv_handle_t *)&queue->rest)) {
        struct upload *upload = queue->waiting;
        DL_DELETE(queue->waiting, upload);
        queue->running++;
        upload->attempts++;
        upload->is_last_attempt = queue->store->remote->is_hurried;
        if (upload->slot == UPLOAD_ANY_SLOT)
            upload->survey = survey_start(queue->store, &upload->query, on_surveyed, upload);
        else
            start_sealing(upload);
    }
}

static struct upload_queue *queue_of(struct remote_store *store)
{
    if (!store->uploads) {
        store->uploads = ARENA_NEW(&store->remote->arena, struct upload_queue, 1);
        store->uploads->store = store;
        uv_timer_init(store->remote->loop, &store->uploads->rest);
        uv_unref((uv_handle_t *)&store->uploads->rest);
    }
    return store->uploads;
}

bool uploads_are_flowing(const struct remote_store *store)
{
    return !store->address.is_read_only && store->transport &&
           !(store->uploads && uv_is_active((uv_handle_t *)&store->uploads->rest));
}

void upload_add(struct remote_store *store, const struct remote_query *query,
                const Wire__Reply *reply, int slot, struct lease **lease)
{
    if (store->address.is_read_only || !store->transport)
        return;
    struct upload_queue *queue = queue_of(store);
    const bool is_full = queue->bytes > 0 && queue->bytes + size_of(reply) > QUEUE_BYTE_LIMIT;
    if (is_full || !uploads_are_flowing(store))
        lease_release(lease, LEASE_UNSHAREABLE);
    if (is_full) {
        counters_add(store->remote->counters, COUNTER_remote_failures, 1);
        log_problem("cannot publish to %s: too much is waiting", store->address.shown);
        return;
    }
    struct upload *upload = ARENA_OWNER(struct upload);
    upload->queue = queue;
    upload->query = remote_query_copy(&upload->arena, query);
    upload->reply.result = blob_copy(&upload->arena, reply->result);
    upload->reply.manifest = blob_copy(&upload->arena, reply->manifest);
    upload->reply.compile_us = reply->compile_us;
    upload->slot = slot;
    upload->lease = *lease;
    *lease = NULL;
    queue->bytes += size_of(reply);
    store->remote->duties++;
    DL_APPEND(queue->waiting, upload);
    run_queue(queue);
}
