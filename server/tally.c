#include "server/tally.h"

#include "base/log.h"

static void count(struct counters *counters, const Wire__Reply *reply, int64_t amount)
{
    static const enum counter by_reason[] = {
        [WIRE__BYPASS__CLOCK] = COUNTER_bypass_clock,
        [WIRE__BYPASS__SIDE_EFFECT] = COUNTER_bypass_side_effect,
        [WIRE__BYPASS__UNSTABLE_INPUT] = COUNTER_bypass_unstable_input,
        [WIRE__BYPASS__UNRECORDED] = COUNTER_bypass_unrecorded,
        [WIRE__BYPASS__TOO_LARGE] = COUNTER_bypass_too_large,
        [WIRE__BYPASS__NO_STORE] = COUNTER_bypass_no_store,
    };
    if (reply->origin == WIRE__ORIGIN__HIT) {
        counters_add(counters, reply->is_remote ? COUNTER_remote_hits : COUNTER_hits, amount);
        counters_add(counters, COUNTER_saved_us, amount * (int64_t)(reply->compile_us & INT64_MAX));
    } else if (reply->origin == WIRE__ORIGIN__MISS) {
        counters_add(counters, COUNTER_misses, amount);
    } else if (reply->origin == WIRE__ORIGIN__BYPASS) {
        counters_add(counters, COUNTER_bypasses, amount);
        if (reply->bypass > 0 && (size_t)reply->bypass < COUNT_OF(by_reason))
            counters_add(counters, by_reason[reply->bypass], amount);
    } else {
        return;
    }
    counters_add(counters, COUNTER_requests, amount);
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
    count(server->storage.counters, request->rejected, -1);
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
    count(server->storage.counters, reply, 1);
    log_request(server, request, reply->is_remote ? "remote hit" : events[reply->origin], reply);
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
    reply->cache_folder = (char *)storage->folder;
    if (storage->problem)
        reply->note = (char *)storage->problem;
}
