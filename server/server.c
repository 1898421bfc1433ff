#include "server/server.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>

#include "base/log.h"
#include "base/text.h"
#include "protocol/frame.h"
#include "server/flight.h"
#include "server/peer.h"
#include "server/toolchain.h"

enum {
    PEER_LIMIT = 4096,
    /* For uploads. Whoever sends a signal soon follows it with SIGKILL. */
    DRAIN_MS = 5 * 60 * 1000,
    SIGNALLED_DRAIN_MS = 10 * 1000,
};

/* The rank that started the daemon may be pinned to one core. Asking for every core leaves
 * whichever the job's cpuset allows. */
static unsigned claim_all_cores(void)
{
    cpu_set_t cores[8];
    memset(cores, 0xff, sizeof cores);
    sched_setaffinity(0, sizeof cores, cores);
    return sched_getaffinity(0, sizeof cores, cores) == 0
               ? (unsigned)CPU_COUNT_S(sizeof cores, cores)
               : 1;
}

/* Half of the descriptors are left for workers, the database and the checks of files. */
static unsigned peer_limit(void)
{
    struct rlimit files;
    return getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur / 2 < PEER_LIMIT
               ? (unsigned)files.rlim_cur / 2
               : PEER_LIMIT;
}

static void notify(const struct server *server, const char *state)
{
    if (server->is_managed)
        sd_notify(0, state);
}

static void open_log(struct server *server)
{
    const char *path = server->settings.log;
    AUTO_CLOSE const int fd =
        path ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_NONBLOCK | O_CLOEXEC, 0600)
             : -1;
    server->log_problem = path && (fd < 0 || dup2(fd, STDERR_FILENO) < 0)
                              ? arena_printf(&server->settings_arena, "cannot open the log %s: %s",
                                             path, strerror(errno))
                              : NULL;
}

static void apply_settings(struct server *server)
{
    const unsigned cores = claim_all_cores();
    server->worker_limit = server->settings.workers ? (unsigned)server->settings.workers : cores;
    open_log(server);
}

/* The socket, the cache folder and the remote stores stay, since clients with others look for
 * another daemon. */
static void reload(struct server *server)
{
    notify(server, "RELOADING=1");
    struct settings fresh;
    const char *problem = settings_load(&server->settings_arena, &fresh);
    if (problem) {
        log_problem("keeping the old settings: %s", problem);
    } else {
        server->settings = fresh;
        apply_settings(server);
        storage_set_cap(&server->storage, server->loop, fresh.max_size);
        flights_take_off(server);
        log_line("reloaded the settings");
    }
    notify(server, "READY=1");
}

/* Clients that are waiting find the connection closed, and ask another daemon. */
static void stop_within(struct server *server, const char *reason, uint64_t drain_ms)
{
    if (server->stopping)
        return;
    server->stopping = true;
    notify(server, "STOPPING=1");
    log_line("stopping: %s", reason);
    intake_stop(&server->intake);
    uv_close((uv_handle_t *)&server->tick, NULL);
    for (size_t i = 0; i < COUNT_OF(server->signals); i++)
        uv_close((uv_handle_t *)&server->signals[i], NULL);
    peers_close(server, false);
    toolchains_retire(server, 0);
    remote_stop(&server->remote, drain_ms);
}

static void stop(struct server *server, const char *reason)
{
    stop_within(server, reason, DRAIN_MS);
}

void server_stop_if_displaced(struct server *server)
{
    if (storage_is_replaced(&server->storage))
        stop(server, "the database was removed or replaced");
    else if (intake_is_displaced(&server->intake))
        stop(server, "the socket was removed or replaced");
}

static void on_tick(uv_timer_t *tick)
{
    struct server *server = tick->data;
    const uint64_t now = uv_now(server->loop);
    notify(server, "WATCHDOG=1");
    if (peers_send_heartbeats(server) > 0)
        server->last_busy_ms = now;
    intake_resume(&server->intake);
    flights_watch(server);
    storage_flush_uses(&server->storage, server->loop);
    toolchains_retire(server, TOOLCHAIN_IDLE_MS);
    const uint64_t timeout = server->settings.idle_timeout;
    if (timeout > 0 && now - server->last_busy_ms >= timeout)
        stop(server, "idle");
    /* The next daemon tries the cache again. One that is never idle must look for itself. */
    if (server->storage.problem && now - server->last_busy_ms >= HEARTBEAT_INTERVAL_MS)
        stop(server, "there is no cache");
    else
        storage_retry(&server->storage, server->loop);
    if (server->intake.has_ended) {
        peers_close(server, true);
        if (now - server->last_busy_ms >= HEARTBEAT_INTERVAL_MS)
            stop(server, "the system service has let go of it");
    }
    server_stop_if_displaced(server);
}

static void on_signal(uv_signal_t *handle, int number)
{
    if (number == SIGHUP)
        reload(handle->data);
    else
        stop_within(handle->data, strsignal(number), SIGNALLED_DRAIN_MS);
}

int server_start(struct server *server)
{
    server->peer_limit = peer_limit();
    server->loop = uv_default_loop();
    const int r = server->loop ? intake_start(server) : -EMFILE;
    if (r < 0)
        return r;

    static const int numbers[] = {SIGTERM, SIGINT, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        uv_signal_init(server->loop, &server->signals[i]);
        server->signals[i].data = server;
        uv_signal_start(&server->signals[i], on_signal, numbers[i]);
    }
    uv_timer_init(server->loop, &server->tick);
    server->tick.data = server;
    uv_timer_start(&server->tick, on_tick, HEARTBEAT_INTERVAL_MS, HEARTBEAT_INTERVAL_MS);
    server->last_busy_ms = uv_now(server->loop);
    return 0;
}

void server_run(struct server *server)
{
    apply_settings(server);
    storage_open(&server->storage, &server->settings);
    storage_set_cap(&server->storage, server->loop, server->settings.max_size);
    remote_init(&server->remote, server->loop, &server->settings, server->storage.counters);
    if (server->remote.problem)
        log_problem("%s", server->remote.problem);
    log_line("listening on %s, with %u workers and the cache in %s", server->intake.socket_path,
             server->worker_limit, server->storage.folder);
    notify(server, "READY=1");
    uv_run(server->loop, UV_RUN_DEFAULT);
    toolchains_free(server);
    storage_close(&server->storage);
}
