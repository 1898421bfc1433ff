/* The daemon: its settings and its lifetime. */
#pragma once

#include "remote/remote.h"
#include "server/failures.h"
#include "server/intake.h"
#include "server/storage.h"

struct server {
    uv_loop_t *loop;
    struct arena settings_arena;
    struct settings settings;
    struct storage storage;
    struct remote remote;
    const char *log_problem; /* for `accdctl stats`, since it cannot be logged */
    bool is_managed;         /* it tells systemd how it is, if that has asked */

    struct intake intake;
    uv_timer_t tick;
    uv_signal_t signals[3];
    uint64_t last_busy_ms;
    bool stopping;

    struct peer *peers; /* the one that was answered longest ago comes first */
    unsigned peer_count;
    unsigned peer_limit;
    struct toolchain *toolchains;
    struct flight *flights;
    struct flight *queued_flights;
    unsigned busy_workers;
    unsigned worker_limit;
    struct failures failures;
};

/* The settings and the intake's kind, path and namespace must be set. Returns 0 or a negative
 * errno. */
int server_start(struct server *server);
/* Serves until the daemon is idle or told to stop. */
void server_run(struct server *server);
void server_stop_if_displaced(struct server *server);
