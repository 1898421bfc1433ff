/* The stores of ACCD_REMOTE, and whether each is worth asking. One that fails or is slow is paused,
 * until a probe in the background gets an answer in time. All of it lasts as long as the process.
 */
#pragma once

#include "base/settings.h"
#include "cache/counters.h"
#include "remote/seal.h"
#include "remote/transport.h"

struct remote_store {
    struct remote *remote;
    struct address address;
    struct arena arena; /* of the credentials and the problem */
    struct credentials credentials;
    struct seal seal;
    const char *key_file;        /* NULL until the seal is loaded */
    struct transport *transport; /* NULL until the store is prepared */

    const char *problem; /* why it is paused, or NULL */
    enum action probe_action;
    uv_timer_t probe_timer;
    uint64_t probe_started_ms;
    uint64_t pause_ms;
    /* A claim was taken and no note followed, as in a store without leases. */
    bool doubts_claims;
    struct upload_queue *uploads;
};

struct remote {
    struct arena arena;
    uv_loop_t *loop;
    struct counters *counters;
    const char *key_file; /* NULL for the user's own */
    uint64_t timeout_ms;
    const char *problem; /* with the setting */
    struct remote_store *stores;
    size_t count;

    unsigned duties; /* uploads and leases that are not finished */
    bool is_stopping;
    uv_timer_t drain;
    uint64_t drain_end_ms;
};

/* Only reads the settings. */
void remote_init(struct remote *remote, uv_loop_t *loop, const struct settings *settings,
                 struct counters *counters);
/* Gets each store ready for the first miss, if that has not been done. */
void remote_wake(struct remote *remote);
/* Keeps the loop running while there are duties, but no longer than this. */
void remote_stop(struct remote *remote, uint64_t patience_ms);
/* What keeps a store from being used, or NULL. */
const char *remote_problem(struct arena *arena, const struct remote *remote);

/* Loads the key, the credentials and the transport. Returns NULL, or what is wrong. */
const char *remote_store_prepare(struct remote_store *store);
/* Does nothing to a paused store. The probe repeats the kind of action that has failed. */
void remote_store_pause(struct remote_store *store, enum action action, const char *problem);
/* The store has served well, so that its next pause may be short. */
void remote_store_praise(struct remote_store *store);
/* A name that no object has. */
const char *remote_store_unused_name(struct arena *arena, const struct remote_store *store);

/* An operation with someone to tell. It is freed after that, with what is left in its arena. */
struct errand {
    struct operation operation;
    struct remote_store *store;
    void (*on_answer)(void *asker, struct operation *operation); /* NULL once the asker has gone */
    void *asker;
};

/* `wish` gives the action, name, body and limit, which are copied. The store must be prepared. */
struct errand *remote_store_ask(struct remote_store *store, struct operation wish,
                                void (*on_answer)(void *asker, struct operation *operation),
                                void *asker);
