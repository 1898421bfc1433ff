/* The daemon: its socket, its clients and its lifetime. */
#pragma once

#include "server/storage.h"

struct server {
    uv_loop_t *loop;
    struct settings settings;
    struct storage storage;
    const char *log_problem; /* for `accdctl stats`, since it cannot be logged */

    const char *socket_path;
    ino_t socket_inode;
    uv_pipe_t listener;
    uv_timer_t tick;
    uv_signal_t stop_signals[2];
    uint64_t last_busy_ms;
    bool stopping;

    struct peer *peers;
    struct toolchain *toolchains;
    struct flight *flights;
    struct flight *queued_flights;
    unsigned free_workers;
};

/* Listens on `socket_path`, whose lock the caller holds. Returns 0 or a negative errno. */
int server_start(struct server *server);
/* Serves until the daemon is idle or told to stop. */
void server_run(struct server *server);
