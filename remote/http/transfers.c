#include "remote/http/transfers.h"

#include <stdlib.h>

#include "base/util.h"

enum { CONNECTION_LIMIT = 32, KEPT_CONNECTIONS = 8 };

struct watch {
    uv_poll_t poll;
    curl_socket_t socket;
    struct transfers *transfers;
};

static void act(struct transfers *transfers, curl_socket_t socket, int events)
{
    int count;
    curl_multi_socket_action(transfers->multi, socket, events, &count);
    for (const CURLMsg *message; (message = curl_multi_info_read(transfers->multi, &count));) {
        CURL *handle = message->easy_handle;
        const CURLcode code = message->data.result;
        curl_multi_remove_handle(transfers->multi, handle);
        transfers->on_done(handle, code);
    }
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    const struct watch *watch = CONTAINER_OF(poll, struct watch, poll);
    /* After an error libcurl must try the socket, to learn what happened. */
    const int ready = status < 0 ? UV_READABLE | UV_WRITABLE : events;
    act(watch->transfers, watch->socket,
        (ready & UV_READABLE ? CURL_CSELECT_IN : 0) | (ready & UV_WRITABLE ? CURL_CSELECT_OUT : 0));
}

static void free_watch(uv_handle_t *poll)
{
    free(CONTAINER_OF(poll, struct watch, poll));
}

static int on_interest(CURL *handle, curl_socket_t socket, int interest, void *data, void *known)
{
    (void)handle;
    struct transfers *transfers = data;
    struct watch *watch = known;
    if (interest == CURL_POLL_REMOVE) {
        if (watch)
            uv_close((uv_handle_t *)&watch->poll, free_watch);
        return 0;
    }
    if (!watch) {
        /* Without a watch, the transfer times out. */
        watch = malloc(sizeof *watch);
        if (!watch || uv_poll_init_socket(transfers->timer.loop, &watch->poll, socket) < 0) {
            free(watch);
            return 0;
        }
        watch->socket = socket;
        watch->transfers = transfers;
        uv_unref((uv_handle_t *)&watch->poll);
        curl_multi_assign(transfers->multi, socket, watch);
    }
    uv_poll_start(&watch->poll,
                  (interest & CURL_POLL_IN ? UV_READABLE : 0) |
                      (interest & CURL_POLL_OUT ? UV_WRITABLE : 0),
                  on_ready);
    return 0;
}

static void on_timeout(uv_timer_t *timer)
{
    act(CONTAINER_OF(timer, struct transfers, timer), CURL_SOCKET_TIMEOUT, 0);
}

static int on_new_timeout(CURLM *multi, long ms, void *data)
{
    (void)multi;
    struct transfers *transfers = data;
    if (ms < 0)
        uv_timer_stop(&transfers->timer);
    else
        uv_timer_start(&transfers->timer, on_timeout, (uint64_t)ms, 0);
    return 0;
}

bool transfers_init(struct transfers *transfers, uv_loop_t *loop)
{
    CURLM *multi = transfers->multi =
        curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ? curl_multi_init() : NULL;
    if (!multi)
        return false;
    uv_timer_init(loop, &transfers->timer);
    uv_unref((uv_handle_t *)&transfers->timer);
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, on_interest);
    curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, transfers);
    curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, on_new_timeout);
    curl_multi_setopt(multi, CURLMOPT_TIMERDATA, transfers);
    curl_multi_setopt(multi, CURLMOPT_MAX_TOTAL_CONNECTIONS, (long)CONNECTION_LIMIT);
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)KEPT_CONNECTIONS);
    return true;
}
