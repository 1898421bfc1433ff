#include "server/server.h"

#include <errno.h>
#include <sched.h>

#include "protocol/endpoint.h"
#include "protocol/frame.h"
#include "server/flight.h"
#include "server/log.h"
#include "server/peer.h"
#include "server/toolchain.h"

enum { BACKLOG = 4096 };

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

static ino_t socket_inode(const struct server *server)
{
    struct stat status;
    return lstat(server->socket_path, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

/* Clients that are waiting find the connection closed, and start another daemon. */
static void stop(struct server *server, const char *reason)
{
    if (server->stopping)
        return;
    server->stopping = true;
    log_line("stopping: %s", reason);
    if (socket_inode(server) == server->socket_inode)
        unlink(server->socket_path);
    uv_close((uv_handle_t *)&server->listener, NULL);
    uv_close((uv_handle_t *)&server->tick, NULL);
    for (size_t i = 0; i < COUNT_OF(server->stop_signals); i++)
        uv_close((uv_handle_t *)&server->stop_signals[i], NULL);
    peers_close(server);
    toolchains_retire(server, 0);
}

static void stop_if_displaced(struct server *server)
{
    if (storage_is_replaced(&server->storage))
        stop(server, "the database was removed or replaced");
    else if (socket_inode(server) != server->socket_inode)
        stop(server, "the socket was removed or replaced");
}

static void on_connection(uv_stream_t *listener, int status)
{
    struct server *server = listener->data;
    if (status == 0)
        peer_accept(server);
    stop_if_displaced(server);
}

static void on_tick(uv_timer_t *tick)
{
    struct server *server = tick->data;
    const uint64_t now = uv_now(server->loop);
    if (peers_send_heartbeats(server) > 0)
        server->last_busy_ms = now;
    flights_watch(server);
    storage_flush_uses(&server->storage, server->loop);
    toolchains_retire(server, TOOLCHAIN_IDLE_MS);
    const uint64_t timeout = server->settings.idle_timeout;
    if (timeout > 0 && now - server->last_busy_ms >= timeout)
        stop(server, "idle");
    /* The next daemon tries the cache again. */
    if (server->storage.problem && now - server->last_busy_ms >= HEARTBEAT_INTERVAL_MS)
        stop(server, "there is no cache");
    stop_if_displaced(server);
}

static void on_stop_signal(uv_signal_t *handle, int number)
{
    stop(handle->data, strsignal(number));
}

static int start_listening(struct server *server)
{
    if (socket_inode(server) != 0)
        unlink(server->socket_path);
    const int fd = endpoint_bind(server->socket_path);
    if (fd < 0)
        return fd;
    server->socket_inode = socket_inode(server);
    uv_pipe_init(server->loop, &server->listener, 0);
    server->listener.data = server;
    const int r = uv_pipe_open(&server->listener, fd);
    return r < 0 ? r : uv_listen((uv_stream_t *)&server->listener, BACKLOG, on_connection);
}

int server_start(struct server *server)
{
    const unsigned cores = claim_all_cores();
    server->free_workers = server->settings.workers ? (unsigned)server->settings.workers : cores;
    server->loop = uv_default_loop();
    const int r = server->loop ? start_listening(server) : -EMFILE;
    if (r < 0)
        return r;

    static const int numbers[] = {SIGTERM, SIGINT};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        uv_signal_init(server->loop, &server->stop_signals[i]);
        server->stop_signals[i].data = server;
        uv_signal_start(&server->stop_signals[i], on_stop_signal, numbers[i]);
    }
    uv_timer_init(server->loop, &server->tick);
    server->tick.data = server;
    uv_timer_start(&server->tick, on_tick, HEARTBEAT_INTERVAL_MS, HEARTBEAT_INTERVAL_MS);
    server->last_busy_ms = uv_now(server->loop);
    return 0;
}

void server_run(struct server *server)
{
    storage_open(&server->storage, &server->settings);
    storage_trim(&server->storage, server->loop);
    log_line("listening on %s, with %u workers and the cache in %s", server->socket_path,
             server->free_workers, server->storage.folder);
    uv_run(server->loop, UV_RUN_DEFAULT);
    toolchains_free(server);
    storage_close(&server->storage);
}
