#include "server/request.h"

#include "protocol/stamps.h"
#include "remote/search.h"
#include "server/flight.h"
#include "server/lookup.h"
#include "server/peer.h"
#include "server/tally.h"

/* A request starts over when it has waited for something, or things have changed under it. If they
 * keep changing, the client is better off compiling on its own. */
enum { PASS_LIMIT = 12 };

/* With whom a miss shares its compile. The circle narrows each time that sharing did not serve. */
enum circle { SAME_KEY, SAME_KEY_AND_FOLDER, NOBODY };

struct request {
    struct arena arena;
    struct server *server;
    struct peer *peer; /* NULL once abandoned */
    const Wire__Request *message;
    struct toolchain *toolchain;
    unsigned passes;
    enum circle circle;
    bool has_shared;
    bool has_shared_failure;

    struct toolchain_waiter waiter;
    uv_work_t work;
    struct lookup lookup;
    struct passenger passenger;
};

static void advance(struct request *request);

static Wire__Reply reply_of(Wire__Origin origin)
{
    Wire__Reply reply = WIRE__REPLY__INIT;
    reply.origin = origin;
    return reply;
}

static void answer(struct request *request, Wire__Reply reply)
{
    struct storage *storage = &request->server->storage;
    if (request->peer && request->message->kind == WIRE__REQUEST__KIND__COMPILE) {
        tally_reply(request->server, request->message, &reply);
        counters_add(storage->counters, COUNTER_shared,
                     request->has_shared && !request->passenger.is_pilot);
    }
    if (request->peer)
        peer_reply(request->peer, &reply);
    arena_release_owner(&request->arena);
}

static void answer_hit(struct request *request, const struct entry *entry, blob record)
{
    const Wire__Request *message = request->message;
    Wire__Reply reply = reply_of(WIRE__ORIGIN__HIT);
    reply.result = entry->result;
    reply.manifest = entry->manifest;
    reply.compiler = record;
    reply.compile_us = entry->compile_us;
    tally_use(&request->server->storage, message, entry->id);
    if (message->publishes_hit)
        search_publish(
            &request->server->remote, NULL,
            &(struct remote_query){request->lookup.key, message->folder, message->program_folder},
            &reply);

    answer(request, reply);
}

static void on_landing(struct passenger *passenger, const Wire__Reply *outcome)
{
    struct request *request = CONTAINER_OF(passenger, struct request, passenger);
    if (outcome && outcome->origin != WIRE__ORIGIN__ORIGIN_NONE) {
        answer(request, *outcome);
        return;
    }
    /* The compile may have read a header that was put right before this request came. */
    const bool doubts_failure =
        outcome && *outcome->failure && !passenger->is_pilot && !request->has_shared_failure;
    request->has_shared_failure |= doubts_failure;
    if (!outcome || doubts_failure) {
        advance(request);
        return;
    }
    /* Others take a stored result from the cache, which checks it against their own files. */
    const bool can_be_checked = outcome->bypass && outcome->manifest.len > 0;
    request->has_shared |= !passenger->is_pilot;
    if (!passenger->is_pilot &&
        !(passenger->is_like_pilot && (*outcome->failure || can_be_checked))) {
        request->circle = passenger->is_like_pilot ? NOBODY : SAME_KEY_AND_FOLDER;
        advance(request);
        return;
    }
    /* The client may read what the service cannot, through its session's Kerberos or AFS tokens. */
    if (request->server->intake.kind == INTAKE_HANDED && !request->message->is_intercepted &&
        outcome->bypass == WIRE__BYPASS__UNSTABLE_INPUT) {
        answer(request, reply_of(WIRE__ORIGIN__UNAVAILABLE));
        return;
    }
    Wire__Reply reply = *outcome;
    reply.origin = outcome->is_remote ? WIRE__ORIGIN__HIT
                   : outcome->bypass  ? WIRE__ORIGIN__BYPASS
                                      : WIRE__ORIGIN__MISS;
    if (outcome->manifest.len > 0)
        reply.compiler = request->lookup.record;
    answer(request, reply);
}

static void compile(struct request *request)
{
    const struct server *server = request->server;
    /* Anyone else gets a worker each time, since a header may have been put right. */
    if (request->message->is_intercepted &&
        failures_bar(&server->failures, &request->lookup.key, uv_now(server->loop))) {
        Wire__Reply reply = reply_of(WIRE__ORIGIN__MISS);
        reply.failure = "this request keeps failing in workers";
        answer(request, reply);
        return;
    }
    struct hasher name = hasher_start();
    hasher_add(&name, "key", &request->lookup.key, sizeof request->lookup.key);
    if (request->circle == SAME_KEY_AND_FOLDER)
        hasher_add_string(&name, "folder", stamps_folder_scope(&request->arena, request->message));
    if (request->circle == NOBODY)
        hasher_add_number(&name, "request", (uintptr_t)request);
    const struct flight_plan plan = {hasher_finish(&name), request->lookup.key, request->toolchain,
                                     request->message};
    request->passenger.on_landing = on_landing;
    flight_join(&request->passenger, &plan);
}

static void on_toolchain_ready(struct toolchain_waiter *waiter, const Wire__Compiler *outcome)
{
    struct request *request = CONTAINER_OF(waiter, struct request, waiter);
    if (outcome && !*outcome->failure)
        advance(request);
    else
        answer(request, toolchain_refusal(outcome));
}

static void warm_up(struct request *request)
{
    request->waiter.on_ready = on_toolchain_ready;
    toolchain_warm_up(request->toolchain, &request->waiter);
    remote_wake(&request->server->remote);
}

static void look_up(uv_work_t *work)
{
    lookup_thoroughly(&CONTAINER_OF(work, struct request, work)->lookup);
}

static bool has_compiler_of(struct request *request, blob record)
{
    const Wire__Compiler *now = request->toolchain->compiler;
    const Wire__Compiler *then =
        message_unpack(&request->arena, &wire__compiler__descriptor, record);
    return now && blob_equals(now->identity, then->identity);
}

static void on_looked_up(uv_work_t *work, int status)
{
    (void)status;
    struct request *request = CONTAINER_OF(work, struct request, work);
    struct lookup *lookup = &request->lookup;
    struct toolchain *toolchain = request->toolchain;
    const bool has_latest_record = toolchain->compiler && !request->server->stopping &&
                                   blob_equals(lookup->record, toolchain->record);
    if (lookup->restamped_record.len > 0)
        lookup->record = lookup->restamped_record;
    if (has_latest_record && lookup->outcome == LOOKUP_COMPILER_CHANGED)
        toolchain_forget(toolchain);
    else if (has_latest_record && lookup->restamped_record.len > 0)
        toolchain_remember(toolchain, lookup->record);

    if (lookup->outcome == LOOKUP_HIT) {
        lookup_keep_hit(lookup);
        answer_hit(request, &lookup->entry, lookup->record);
    } else if (lookup->outcome == LOOKUP_COMPILER_CHANGED || !request->peer ||
               request->server->stopping || !has_compiler_of(request, lookup->record) ||
               lookup_is_outdated(lookup)) {
        advance(request);
    } else {
        compile(request);
    }
}

static void advance(struct request *request)
{
    struct server *server = request->server;
    const Wire__Request *message = request->message;
    const struct toolchain *toolchain = request->toolchain;
    struct entry entry;
    /* The system service is outside the job, which decides what GPUs there are. */
    const bool is_for_client = server->intake.kind == INTAKE_HANDED &&
                               toolchain->spec->backend == WIRE__BACKEND__GPU_QUERY;
    if (!request->peer || server->stopping || is_for_client || ++request->passes > PASS_LIMIT) {
        answer(request, reply_of(WIRE__ORIGIN__UNAVAILABLE));
    } else if (!toolchain->compiler) {
        warm_up(request);
    } else if (message->kind == WIRE__REQUEST__KIND__DESCRIBE) {
        Wire__Reply reply = reply_of(WIRE__ORIGIN__ANSWER);
        reply.compiler = toolchain->record;
        answer(request, reply);
    } else if (!message->rejected && !message->publishes_hit && toolchain->settled &&
               lookup_quickly(&server->storage, &request->arena, message, toolchain->compiler,
                              &entry)) {
        answer_hit(request, &entry, toolchain->record);
    } else {
        request->lookup = (struct lookup){.storage = &server->storage,
                                          .arena = &request->arena,
                                          .request = message,
                                          .record = blob_copy(&request->arena, toolchain->record)};
        uv_queue_work(server->loop, &request->work, look_up, on_looked_up);
    }
}

struct request *request_new(struct server *server, struct peer *peer, blob payload)
{
    struct request *request = ARENA_OWNER(struct request);
    request->server = server;
    request->peer = peer;
    const Wire__Request *message = request->message =
        peer_take_request(peer, &request->arena, payload);
    if (message && (message->kind == WIRE__REQUEST__KIND__COMPILE ||
                    message->kind == WIRE__REQUEST__KIND__DESCRIBE))
        request->toolchain = toolchain_get(server, message->toolchain);
    if (request->toolchain || (message && message->kind == WIRE__REQUEST__KIND__STATS))
        return request;
    arena_release_owner(&request->arena);
    return NULL;
}

void request_start(struct request *request)
{
    if (request->message->rejected)
        tally_rejection(request->server, request->message);
    if (request->message->kind != WIRE__REQUEST__KIND__STATS) {
        advance(request);
        return;
    }
    Wire__Reply reply = reply_of(WIRE__ORIGIN__ANSWER);
    reply.note = (char *)(request->server->log_problem ?: remote_problem(&request->arena, &request->server->remote) ?: "");
    reply.is_system_service = request->server->intake.kind == INTAKE_HANDED;
    tally_report(&request->server->storage, &request->arena, &reply);
    answer(request, reply);
}

void request_abandon(struct request *request)
{
    request->peer = NULL;
    if (request->passenger.flight) {
        flight_leave(&request->passenger);
        arena_release_owner(&request->arena);
    }
}
