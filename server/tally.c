#include "server/tally.h"

#include "base/log.h"

/* COUNTER_COUNT if the reply does not count. */
static enum counter outcome_of(const Wire__Reply *reply)
{
    if (reply->origin == WIRE__ORIGIN__HIT)
        return reply->is_remote ? COUNTER_remote_hits : COUNTER_hits;
    if (reply->origin == WIRE__ORIGIN__MISS)
        return COUNTER_misses;
    return reply->origin == WIRE__ORIGIN__BYPASS ? COUNTER_bypasses : COUNTER_COUNT;
}

/* COUNTER_COUNT unless it is a bypass. */
static enum counter reason_of(const Wire__Reply *reply)
{
    static const enum counter by_reason[] = {
        [WIRE__BYPASS__BYPASS_NONE] = COUNTER_COUNT,
        [WIRE__BYPASS__CLOCK] = COUNTER_bypass_clock,
        [WIRE__BYPASS__SIDE_EFFECT] = COUNTER_bypass_side_effect,
        [WIRE__BYPASS__UNSTABLE_INPUT] = COUNTER_bypass_unstable_input,
        [WIRE__BYPASS__UNRECORDED] = COUNTER_bypass_unrecorded,
        [WIRE__BYPASS__TOO_LARGE] = COUNTER_bypass_too_large,
        [WIRE__BYPASS__NO_STORE] = COUNTER_bypass_no_store,
    };
    return reply->origin == WIRE__ORIGIN__BYPASS && (size_t)reply->bypass < COUNT_OF(by_reason)
               ? by_reason[reply->bypass]
               : COUNTER_COUNT;
}

/* What `accdctl prewarm` finds in the cache has saved nobody any time, and is no sign of use. */
static bool is_prewarming(const Wire__Request *request)
{
    return request->publishes_hit;
}

void tally_use(struct storage *storage, const Wire__Request *request, int64_t entry_id)
{
    storage->latest_use = is_prewarming(request) ? 0 : entry_id;
    if (storage->latest_use)
        storage_note_use(storage, entry_id);
}

static void count(struct counters *counters, const Wire__Request *request, const Wire__Reply *reply,
                  int64_t amount)
{
    if (outcome_of(reply) == COUNTER_COUNT ||
        (outcome_of(reply) == COUNTER_hits && is_prewarming(request)))
        return;
    counters_add(counters, COUNTER_requests, amount);
    counters_add(counters, outcome_of(reply), amount);
    if (reply->origin == WIRE__ORIGIN__HIT)
        counters_add(counters, COUNTER_saved_us, amount * (int64_t)(reply->compile_us & INT64_MAX));
    if (reason_of(reply) != COUNTER_COUNT)
        counters_add(counters, reason_of(reply), amount);
}

/* A miss that is stored has its event with its entry. */
static void note_event(struct storage *storage, const Wire__Request *request,
                       const Wire__Reply *reply)
{
    const enum counter reason = reason_of(reply);
    if (reason == COUNTER_COUNT && !*reply->failure)
        return;
    AUTO_ARENA struct arena arena = {0};
    const struct label label = recipe_label(&arena, request, reply);
    /* Without its time, it equals the other events of its kind, and they count as one. */
    Stored__Event event = history_event_of(&label, 0);
    Stored__Finding *finding =
        *reply->failure ? history_finding(&arena, CAUSE(FAILURE), "", reply->failure)
                        : history_finding(&arena, CAUSE(BYPASS), counter_name(reason), reply->note);
    event.findings = &finding;
    event.n_findings = 1;
    storage_note_event(storage, &event);
}

static void log_request(const struct server *server, const Wire__Request *request,
                        const char *event, const Wire__Reply *reply)
{
    AUTO_ARENA struct arena arena = {0};
    const Wire__Job *job =
        server->settings.log ? message_unpack(&arena, &wire__job__descriptor, request->job) : NULL;
    if (job && job->n_sources > 0)
        log_line("%s%s for %s: %s%s%s%s", request->program_folder, job->sources[0]->name,
                 job->replay ? "the preload" : job->arch, event,
                 *reply->failure || *reply->note ? ": " : "", reply->failure, reply->note);
}

void tally_rejection(struct server *server, const Wire__Request *request)
{
    count(server->storage.counters, request, request->rejected, -1);
    log_request(server, request, "the client saw a changed file, and asks again",
                request->rejected);
}

void tally_reply(struct server *server, const Wire__Request *request, const Wire__Reply *reply)
{
    static const char *const events[] = {[WIRE__ORIGIN__HIT] = "hit",
                                         [WIRE__ORIGIN__MISS] = "miss",
                                         [WIRE__ORIGIN__BYPASS] = "bypass",
                                         [WIRE__ORIGIN__ANSWER] = "no compiler",
                                         [WIRE__ORIGIN__UNAVAILABLE] = "left to the client"};
    count(server->storage.counters, request, reply, 1);
    note_event(&server->storage, request, reply);
    log_request(server, request, reply->is_remote ? "remote hit" : events[reply->origin], reply);
}

void tally_latency(struct storage *storage, const Wire__Reply *reply, int64_t elapsed_ns)
{
    if (outcome_of(reply) == COUNTER_hits ? storage->latest_use != 0
                                          : outcome_of(reply) != COUNTER_COUNT)
        counters_add_latency(storage->counters, outcome_of(reply), elapsed_ns / NS_PER_US);
}

void tally_report(struct storage *storage, struct arena *arena, Wire__Reply *reply)
{
    struct store_totals totals = {0};
    if (storage->reader)
        storage_check(storage, store_get_totals(storage->reader, &totals));
    const struct {
        const char *name;
        uint64_t value;
    } sizes[] = {{"entries", totals.entries},
                 {"bytes", totals.bytes},
                 {"max_bytes", storage->max_size == UINT64_MAX ? 0 : storage->max_size}};

    reply->n_counters = COUNTER_COUNT + COUNT_OF(sizes);
    reply->counters = ARENA_NEW(arena, Wire__Counter *, reply->n_counters);
    for (size_t i = 0; i < reply->n_counters; i++) {
        Wire__Counter *counter = reply->counters[i] = ARENA_NEW(arena, Wire__Counter, 1);
        wire__counter__init(counter);
        const bool is_size = i >= COUNTER_COUNT;
        counter->name = (char *)(is_size ? sizes[i - COUNTER_COUNT].name : counter_name(i));
        counter->value =
            is_size ? sizes[i - COUNTER_COUNT].value : counters_get(storage->counters, i);
    }
    storage_flush_uses(storage, uv_default_loop());
    Stored__Backlog backlog = STORED__BACKLOG__INIT;
    backlog.queued = storage->chores_queued;
    backlog.finished = storage->chores_finished;
    reply->findings = message_pack(arena, &backlog.base);
    reply->cache_folder = (char *)storage->folder;
    if (storage->problem)
        reply->note = (char *)storage->problem;
}
