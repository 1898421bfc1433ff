#include "remote/search.h"

#include "base/log.h"
#include "remote/bid.h"
#include "remote/upload.h"

enum {
    TICK_MS = 10,
    /* Nodes whose headers all differ must not queue up behind each other. */
    VAIN_WAIT_LIMIT = 3,
};

struct search {
    struct arena arena;
    struct remote *remote;
    struct remote_query query;
    struct seeker *seeker;
    struct survey **surveys; /* for each store; NULL if it was not asked */
    struct bid bid;
    struct lease *lease;

    uv_timer_t tick;
    /* Counted in ticks, so that a store is not blamed while this process gets no processor. */
    int64_t patience_ms;
    uint64_t deadline_ms;
    unsigned waits;
    bool is_counted;
    bool is_surveying;
};

static const struct survey_result *result_of(const struct search *search, size_t store)
{
    static const struct survey_result not_asked = {SURVEY_FAILED};
    return search->surveys[store] ? survey_result(search->surveys[store]) : &not_asked;
}

static void report_missing(struct search *search)
{
    bid_stop(&search->bid);
    uv_timer_stop(&search->tick);
    search->is_surveying = false;
    search->seeker->on_missing(search->seeker);
}

static bool offers_lease(const struct search *search, size_t i)
{
    const struct remote_store *store = &search->remote->stores[i];
    return result_of(search, i)->outcome == SURVEY_VACANT && !store->is_paused &&
           uploads_are_flowing(store);
}

static bool is_awaited(const struct search *search, size_t i)
{
    return result_of(search, i)->outcome == SURVEY_RUNNING && !search->remote->stores[i].is_paused;
}

static bool is_checking(const struct search *search, size_t i)
{
    return search->surveys[i] && survey_is_checking(search->surveys[i]);
}

/* The first store of which it holds, or NULL. */
static struct remote_store *find_store(const struct search *search,
                                       bool (*holds)(const struct search *, size_t))
{
    for (size_t i = 0; i < search->remote->count; i++)
        if (holds(search, i))
            return &search->remote->stores[i];
    return NULL;
}

static void start_bid(struct search *search)
{
    struct remote_store *store = find_store(search, offers_lease);
    search->is_surveying = false;
    if (!store || search->waits >= VAIN_WAIT_LIMIT) {
        report_missing(search);
        return;
    }
    struct lease_name *name = &search->bid.name;
    const unsigned slot = result_of(search, (size_t)(store - search->remote->stores))->slot;
    if (name->store != store || name->slot != slot)
        *name = (struct lease_name){store, search->query.key, slot};
    bid_start(&search->bid);
}

static void drop_surveys(struct search *search)
{
    for (size_t i = 0; i < search->remote->count; i++) {
        survey_drop(search->surveys[i]);
        search->surveys[i] = NULL;
    }
}

static void on_surveyed(void *asker)
{
    struct search *search = asker;
    for (size_t i = 0; i < search->remote->count; i++) {
        const struct survey_result *result = result_of(search, i);
        if (result->outcome != SURVEY_FOUND || !search->seeker)
            continue;
        struct seeker *seeker = search->seeker;
        search->seeker = NULL;
        search->is_surveying = false;
        bid_stop(&search->bid);
        uv_timer_stop(&search->tick);
        remote_store_praise(&search->remote->stores[i]);
        lease_release(&search->lease, LEASE_ABANDONED);
        seeker->on_found(seeker, &result->reply);
        return;
    }
    if (search->is_surveying && !find_store(search, is_awaited))
        start_bid(search);
}

static bool start_surveys(struct search *search)
{
    drop_surveys(search);
    for (size_t i = 0; i < search->remote->count; i++) {
        struct remote_store *store = &search->remote->stores[i];
        if (store->is_paused && !store->answers_late)
            continue;
        search->surveys[i] = survey_start(store, &search->query, on_surveyed, search);
        search->is_surveying = true;
    }
    return search->is_surveying;
}

static void on_bid_ended(struct bid *bid)
{
    struct search *search = CONTAINER_OF(bid, struct search, bid);
    if (bid->state == BID_WON) {
        remote_store_praise(bid->name.store);
        search->lease = lease_hold(&bid->name);
    }
    /* A holder has most likely published, and all who waited are now asking at once. */
    if (bid->has_waited && search->patience_ms < LEASE_LIFE_MS)
        search->patience_ms = LEASE_LIFE_MS;
    search->waits += bid->has_waited;
    if (bid->state != BID_OVER || !start_surveys(search))
        report_missing(search);
}

static const char too_slow[] = "it does not answer in time";

static void pause_awaited_stores(struct search *search)
{
    for (struct remote_store *store; (store = find_store(search, is_awaited));) {
        counters_add(search->remote->counters, COUNTER_remote_failures, 1);
        remote_store_pause(store, ACTION_GET, too_slow);
    }
}

static void lose_patience(struct search *search)
{
    struct bid *bid = &search->bid;
    pause_awaited_stores(search);
    counters_add(search->remote->counters, COUNTER_remote_failures, !search->is_surveying);
    if (bid->state == BID_CLAIMING)
        remote_store_pause(bid->name.store, ACTION_CLAIM, too_slow);
    if (bid->state == BID_LOOKING || bid->state == BID_WAITING)
        remote_store_pause(bid->name.store, ACTION_GET, too_slow);
    if (bid->state == BID_DOUBTING && !bid->name.store->doubts_claims) {
        log_problem("the remote store %s has no leases, it seems", bid->name.store->address.shown);
        bid->name.store->doubts_claims = true;
    }
    /* If the claim is this node's after all, others need its note. */
    if (bid->state == BID_CLAIMING || bid->state == BID_DOUBTING)
        search->lease = lease_hold(&bid->name);
    report_missing(search);
}

static void on_tick(uv_timer_t *tick)
{
    struct search *search = CONTAINER_OF(tick, struct search, tick);
    if (search->bid.has_waited && !search->is_counted)
        counters_add(search->remote->counters, COUNTER_remote_waits, 1);
    search->is_counted |= search->bid.has_waited;
    const int64_t timeout_ms = (int64_t)search->remote->timeout_ms;
    if (bid_is_at_ease(&search->bid))
        search->patience_ms = timeout_ms;
    else if (!find_store(search, is_checking))
        search->patience_ms -= TICK_MS;
    /* A store that hangs must leave time for the lease of one that does not. */
    if (search->is_surveying && search->patience_ms <= timeout_ms / 2 &&
        find_store(search, offers_lease))
        pause_awaited_stores(search);

    if (uv_now(tick->loop) >= search->deadline_ms)
        report_missing(search);
    else if (search->is_surveying && !find_store(search, is_awaited))
        start_bid(search);
    else if (search->patience_ms <= 0)
        lose_patience(search);
    else
        bid_tick(&search->bid);
}

struct search *search_start(struct remote *remote, const struct remote_query *query,
                            uint64_t time_limit_ms, struct seeker *seeker)
{
    if (remote->count == 0)
        return NULL;
    remote_wake(remote);
    struct search *search = ARENA_OWNER(struct search);
    search->remote = remote;
    search->query = remote_query_copy(&search->arena, query);
    search->seeker = seeker;
    search->surveys = ARENA_NEW(&search->arena, struct survey *, remote->count);
    search->bid.on_end = on_bid_ended;
    search->patience_ms = (int64_t)remote->timeout_ms;
    search->deadline_ms = time_limit_ms ? uv_now(remote->loop) + time_limit_ms : UINT64_MAX;
    if (!start_surveys(search)) {
        arena_release_owner(&search->arena);
        return NULL;
    }
    uv_timer_init(remote->loop, &search->tick);
    uv_timer_start(&search->tick, on_tick, find_store(search, is_awaited) ? TICK_MS : 0, TICK_MS);
    return search;
}

void search_publish(struct remote *remote, struct search *search, const struct remote_query *query,
                    const Wire__Reply *reply)
{
    remote_wake(remote);
    for (size_t i = 0; i < remote->count; i++) {
        struct remote_store *store = &remote->stores[i];
        const bool has_lease = search && search->lease && search->bid.name.store == store;
        /* Without a lease, someone may have filled the vacancy during the compile. */
        upload_add(store, query, reply, has_lease ? (int)search->bid.name.slot : UPLOAD_ANY_SLOT,
                   has_lease ? &search->lease : &(struct lease *){NULL});
    }
}

static void on_closed(uv_handle_t *tick)
{
    arena_release_owner(&CONTAINER_OF(tick, struct search, tick)->arena);
}

void search_end(struct search *search, bool was_unshareable)
{
    if (!search)
        return;
    drop_surveys(search);
    bid_stop(&search->bid);
    lease_release(&search->lease, was_unshareable ? LEASE_UNSHAREABLE : LEASE_ABANDONED);
    uv_close((uv_handle_t *)&search->tick, on_closed);
}
