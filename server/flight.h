/* Compiles in progress. Requests that name the same flight share it. A flight asks the remote
 * stores, waits for a free worker, stores its result, and is cancelled if everyone leaves. */
#pragma once

#include "server/toolchain.h"

struct passenger {
    /* `reply` is NULL if no worker could be had, has an origin only if no compiler could, and lasts
     * for the call only. */
    void (*on_landing)(struct passenger *passenger, const Wire__Reply *reply);
    /* Its own request, from its own folder, is the one that is compiled. */
    bool is_pilot;
    /* Its folder and limits are the pilot's. */
    bool is_like_pilot;
    struct flight *flight;
    struct passenger *prev, *next;
};

struct flight_plan {
    struct digest name;
    struct digest key;
    struct toolchain *toolchain;
    const Wire__Request *request;
};

/* Always calls back later, unless the passenger leaves first. */
void flight_join(struct passenger *passenger, const struct flight_plan *plan);
void flight_leave(struct passenger *passenger);
/* Called at every heartbeat: gives up on workers that have frozen, and on their parents. */
void flights_watch(struct server *server);
/* Starts as many of those that wait as there are workers for. */
void flights_take_off(struct server *server);
