/* What a miss does before and after compiling: asks the stores, takes a lease or waits for its
 * holder, and publishes. */
#pragma once

#include "remote/survey.h"

/* The search may be ended from within either call. */
struct seeker {
    /* Once at most, and perhaps after `on_missing`: an answer that is late can still beat the
     * compile. The reply lasts until the search ends. */
    void (*on_found)(struct seeker *seeker, const Wire__Reply *reply);
    /* It is time to compile. */
    void (*on_missing)(struct seeker *seeker);
};

struct search;

/* Calls back later, or gives NULL if no store is worth asking. A time limit of 0 is none. */
struct search *search_start(struct remote *remote, const struct query *query,
                            uint64_t time_limit_ms, struct seeker *seeker);
/* Sends a result to every store that takes writes. `search` may be NULL. */
void search_publish(struct remote *remote, struct search *search, const struct query *query,
                    const Wire__Reply *reply);
/* Takes NULL too. Other nodes are told whether a compile has given nothing to share. */
void search_end(struct search *search, bool was_unshareable);
