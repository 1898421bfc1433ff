/* What the daemon knows of each compiler, and the warm parent that forks its workers. A hit needs
 * only the record, which outlives the daemon; the parent is started for the first miss. */
#pragma once

#include <uthash.h>

#include "server/server.h"

enum { TOOLCHAIN_IDLE_MS = 120 * 1000 };

struct toolchain_waiter {
    /* `outcome` has a failure if there is no such compiler, and is NULL if no parent would run. */
    void (*on_ready)(struct toolchain_waiter *waiter, const Wire__Compiler *outcome);
    struct toolchain_waiter *prev, *next;
};

struct toolchain {
    struct arena arena;
    struct server *server;
    blob packed;
    const Wire__Toolchain *spec;
    struct digest name;

    struct arena record_arena;
    blob record;                    /* kept when stale, for the digests in it */
    const Wire__Compiler *compiler; /* NULL unless the record is believed */
    bool settled;

    struct parent *parent;
    struct toolchain_waiter *waiters;
    unsigned flights; /* which keep the parent from being retired */
    uint64_t last_used_ms;
    UT_hash_handle hh;
};

/* NULL if `packed` is malformed. Toolchains last as long as the server. */
struct toolchain *toolchain_get(struct server *server, blob packed);
/* Replaces the record, and saves it for later daemons. */
void toolchain_remember(struct toolchain *toolchain, blob record);
/* The compiler has changed on disk. */
void toolchain_forget(struct toolchain *toolchain);

bool toolchain_is_warm(const struct toolchain *toolchain);
/* Starts the parent unless it is starting, and always calls back later. It must not be warm. */
void toolchain_warm_up(struct toolchain *toolchain, struct toolchain_waiter *waiter);
/* The answer to a request whose toolchain did not get warm. */
Wire__Reply toolchain_refusal(const Wire__Compiler *outcome);
/* For a warm parent that may be frozen. */
void toolchain_kill_parent(struct toolchain *toolchain);
/* A socket to a new worker of a warm toolchain, or a negative errno. */
int toolchain_hire_worker(struct toolchain *toolchain);

/* Ends the parents that have been unused this long; with 0, all of them. */
void toolchains_retire(struct server *server, uint64_t idle_ms);
void toolchains_free(struct server *server);
