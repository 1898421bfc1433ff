#include "server/flight.h"

#include <errno.h>
#include <utlist.h>

#include "base/log.h"
#include "protocol/frame.h"
#include "remote/search.h"
#include "server/channel.h"

/* More patient than a client: workers compete for the cores. */
enum { WORKER_SILENCE_TICKS = 3 * SILENCE_LIMIT_MS / HEARTBEAT_INTERVAL_MS };

enum flight_state { SEARCHING, WARMING, QUEUED, COMPILING, STORING };

struct flight {
    struct arena arena;
    struct server *server;
    struct toolchain *toolchain;
    struct digest name;
    struct remote_query query;
    blob identity; /* of the compiler that the key names */
    Wire__Request request;
    enum flight_state state;
    bool is_boarding;
    bool has_compiled;
    struct passenger *passengers;

    struct seeker seeker;
    struct search *search;
    struct toolchain_waiter waiter;
    struct channel worker;
    Wire__Reply *reply;
    uv_work_t storing;
    struct use_batch uses;

    struct flight *prev, *next;
    UT_hash_handle hh;
};

static void stop_boarding(struct flight *flight)
{
    if (flight->is_boarding)
        HASH_DEL(flight->server->flights, flight);
    flight->is_boarding = false;
}

static void land(struct flight *flight)
{
    stop_boarding(flight);
    flight->toolchain->flights--;
    while (flight->passengers) {
        struct passenger *passenger = flight->passengers;
        DL_DELETE(flight->passengers, passenger);
        passenger->flight = NULL;
        passenger->on_landing(passenger, flight->reply);
    }
    search_end(flight->search, flight->has_compiled);
    arena_release_owner(&flight->arena);
}

static void store_result(uv_work_t *work)
{
    struct flight *flight = CONTAINER_OF(work, struct flight, storing);
    storage_keep(&flight->server->storage, &flight->arena, &flight->query.key, &flight->request,
                 flight->reply, &flight->uses);
}

static void on_stored(uv_work_t *work, int status)
{
    (void)status;
    land(CONTAINER_OF(work, struct flight, storing));
}

static void on_worker_reply(struct channel *worker, blob payload)
{
    struct flight *flight = CONTAINER_OF(worker, struct flight, worker);
    flight->reply = message_unpack(&flight->arena, &wire__reply__descriptor, payload);
    if (flight->reply && flight->reply->origin == WIRE__ORIGIN__UNAVAILABLE)
        flight->reply = NULL;
    channel_close(worker, 0);
}

static void store_and_land(struct flight *flight)
{
    flight->state = STORING;
    flight->uses = storage_take_uses(&flight->server->storage);
    uv_queue_work(flight->server->loop, &flight->storing, store_result, on_stored);
}

static void note_compile(const struct flight *flight)
{
    struct server *server = flight->server;
    struct counters *counters = server->storage.counters;
    const Wire__Reply *reply = flight->reply;
    counters_add(counters, COUNTER_compiles, 1);
    counters_add(counters, COUNTER_compile_us, (int64_t)reply->compile_us);
    counters_add(counters, COUNTER_with_precompiled, reply->used_precompiled);
    counters_add(counters, COUNTER_worker_failures, *reply->failure != '\0');
    if (*reply->failure)
        failures_note(&server->failures, &flight->query.key, uv_now(server->loop));
    else
        failures_forget(&server->failures, &flight->query.key);
}

static void on_worker_closed(struct channel *worker)
{
    struct flight *flight = CONTAINER_OF(worker, struct flight, worker);
    struct server *server = flight->server;
    const Wire__Reply *reply = flight->reply;
    flight->state = STORING;
    server->busy_workers--;
    flights_take_off(server);
    flight->has_compiled = reply && !reply->is_remote;
    if (flight->has_compiled)
        note_compile(flight);
    if (!reply || *reply->failure || reply->bypass) {
        land(flight);
        return;
    }
    if (flight->has_compiled)
        search_publish(&server->remote, flight->search, &flight->query, reply);
    store_and_land(flight);
}

/* A failure here also lands the flight by way of the channel's closing. */
static void start_worker(struct flight *flight)
{
    const struct toolchain *toolchain = flight->toolchain;
    flight->state = COMPILING;
    flight->worker = (struct channel){.size_limit = FRAME_SIZE_LIMIT,
                                      .on_message = on_worker_reply,
                                      .on_close = on_worker_closed};
    channel_init(&flight->worker, flight->server->loop);
    const bool has_same_compiler = toolchain_is_warm(toolchain) && toolchain->compiler &&
                                   blob_equals(toolchain->compiler->identity, flight->identity);
    AUTO_CLOSE int fd = has_same_compiler ? toolchain_hire_worker(flight->toolchain) : -ESTALE;
    const int r = fd < 0 ? fd : uv_pipe_open(&flight->worker.pipe, fd);
    if (r < 0) {
        channel_close(&flight->worker, r);
        return;
    }
    take_fd(&fd);
    channel_start(&flight->worker);
    channel_send(&flight->worker, &flight->request.base);
}

void flights_take_off(struct server *server)
{
    while (server->busy_workers < server->worker_limit && server->queued_flights) {
        struct flight *flight = server->queued_flights;
        DL_DELETE(server->queued_flights, flight);
        server->busy_workers++;
        start_worker(flight);
    }
}

static void enqueue(struct flight *flight)
{
    flight->state = QUEUED;
    DL_APPEND(flight->server->queued_flights, flight);
    flights_take_off(flight->server);
}

static void on_warm(struct toolchain_waiter *waiter, const Wire__Compiler *outcome)
{
    struct flight *flight = CONTAINER_OF(waiter, struct flight, waiter);
    if (flight->reply) {
        store_and_land(flight);
    } else if (flight->passengers && outcome && !*outcome->failure) {
        enqueue(flight);
    } else {
        Wire__Reply refusal = toolchain_refusal(outcome);
        flight->reply = ARENA_CLONE(&flight->arena, refusal);
        land(flight);
    }
}

static void on_missing(struct seeker *seeker)
{
    struct flight *flight = CONTAINER_OF(seeker, struct flight, seeker);
    if (toolchain_is_warm(flight->toolchain)) {
        enqueue(flight);
        return;
    }
    if (flight->server->stopping) {
        land(flight);
        return;
    }
    flight->state = WARMING;
    flight->waiter.on_ready = on_warm;
    toolchain_warm_up(flight->toolchain, &flight->waiter);
}

static void on_found(struct seeker *seeker, const Wire__Reply *reply)
{
    struct flight *flight = CONTAINER_OF(seeker, struct flight, seeker);
    if (flight->reply)
        return;
    flight->reply = ARENA_NEW(&flight->arena, Wire__Reply, 1);
    *flight->reply = *reply;
    if (flight->state == COMPILING)
        channel_close(&flight->worker, 0);
    if (flight->state == QUEUED)
        DL_DELETE(flight->server->queued_flights, flight);
    if (flight->state == QUEUED || flight->state == SEARCHING)
        store_and_land(flight);
}

/* The system service gives each user a share, which a request cannot raise. */
static uint64_t memory_limit_for(const struct server *server, const Wire__Request *request)
{
    const uint64_t share = server->intake.kind == INTAKE_HANDED ? server->settings.memory_limit : 0;
    const uint64_t wanted = request->memory_limit;
    return share > 0 && (wanted == 0 || wanted > share) ? share : wanted;
}

static struct flight *flight_new(const struct flight_plan *plan)
{
    struct flight *flight = ARENA_OWNER(struct flight);
    struct server *server = flight->server = plan->toolchain->server;
    flight->toolchain = plan->toolchain;
    flight->name = plan->name;
    flight->identity = blob_copy(&flight->arena, plan->toolchain->compiler->identity);
    /* The flight may outlive the request. */
    wire__request__init(&flight->request);
    flight->request.toolchain = plan->toolchain->packed;
    flight->request.time_limit_ms = plan->request->time_limit_ms;
    flight->request.memory_limit = memory_limit_for(server, plan->request);
    flight->request.job = blob_copy(&flight->arena, plan->request->job);
    flight->request.folder = arena_strdup(&flight->arena, plan->request->folder);
    flight->request.program_folder = arena_strdup(&flight->arena, plan->request->program_folder);
    flight->query =
        (struct remote_query){plan->key, flight->request.folder, flight->request.program_folder};
    flight->seeker = (struct seeker){on_found, on_missing};
    flight->is_boarding = true;
    flight->toolchain->flights++;
    HASH_ADD(hh, server->flights, name, sizeof flight->name, flight);
    return flight;
}

void flight_join(struct passenger *passenger, const struct flight_plan *plan)
{
    struct server *server = plan->toolchain->server;
    struct flight *flight;
    HASH_FIND(hh, server->flights, &plan->name, sizeof plan->name, flight);
    passenger->is_pilot = !flight;
    if (!flight)
        flight = flight_new(plan);
    passenger->is_like_pilot =
        equals(plan->request->folder, flight->request.folder) &&
        equals(plan->request->program_folder, flight->request.program_folder) &&
        plan->request->time_limit_ms == flight->request.time_limit_ms &&
        memory_limit_for(server, plan->request) == flight->request.memory_limit;
    passenger->flight = flight;
    DL_APPEND(flight->passengers, passenger);
    if (!passenger->is_pilot)
        return;
    flight->search = search_start(&server->remote, &flight->query, flight->request.time_limit_ms,
                                  &flight->seeker);
    if (!flight->search)
        on_missing(&flight->seeker);
}

void flight_leave(struct passenger *passenger)
{
    struct flight *flight = passenger->flight;
    DL_DELETE(flight->passengers, passenger);
    passenger->flight = NULL;
    if (flight->passengers)
        return;
    if (flight->state == QUEUED)
        DL_DELETE(flight->server->queued_flights, flight);
    if (flight->state == QUEUED || flight->state == SEARCHING) {
        land(flight);
    } else if (flight->state == COMPILING) {
        stop_boarding(flight);
        channel_close(&flight->worker, 0);
    }
}

void flights_watch(struct server *server)
{
    for (struct flight *flight = server->flights; flight; flight = flight->hh.next) {
        if (flight->state != COMPILING || ++flight->worker.silent_ticks < WORKER_SILENCE_TICKS)
            continue;
        log_problem("a worker does not answer");
        channel_close(&flight->worker, -ETIMEDOUT);
        toolchain_kill_parent(flight->toolchain);
    }
}
