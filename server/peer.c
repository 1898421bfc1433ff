#include "server/peer.h"

#include <errno.h>
#include <utlist.h>

#include "base/log.h"
#include "protocol/endpoint.h"
#include "protocol/frame.h"
#include "server/channel.h"
#include "server/request.h"
#include "server/tally.h"

struct peer {
    struct arena arena;
    struct channel channel;
    struct server *server;
    struct request *request;
    int64_t asked_ns;
    int64_t offered_entry; /* the id of its latest answer, if that was a hit */
    struct peer *prev, *next;
};

static void on_message(struct channel *channel, blob payload)
{
    struct peer *peer = CONTAINER_OF(channel, struct peer, channel);
    peer->asked_ns = clock_ns(CLOCK_MONOTONIC);
    if (peer->request || channel_has_backlog(channel) ||
        !(peer->request = request_new(peer->server, peer, payload)))
        channel_close(channel, -EBADMSG);
    else
        request_start(peer->request);
}

static void on_close(struct channel *channel)
{
    struct peer *peer = CONTAINER_OF(channel, struct peer, channel);
    if (channel->error != 0 && channel->error != UV_EOF)
        log_problem("dropped a client: %s", strerror(-channel->error));
    if (peer->request)
        request_abandon(peer->request);
    DL_DELETE(peer->server->peers, peer);
    peer->server->peer_count--;
    intake_resume(&peer->server->intake);
    arena_release_owner(&peer->arena);
}

void peer_open(struct server *server, int fd)
{
    struct peer *peer = ARENA_OWNER(struct peer);
    peer->server = server;
    peer->channel = (struct channel){
        .size_limit = REQUEST_SIZE_LIMIT, .on_message = on_message, .on_close = on_close};
    channel_init(&peer->channel, server->loop);
    DL_APPEND(server->peers, peer);
    server->peer_count++;

    const int r = endpoint_admits(fd, server->intake.namespace)
                      ? uv_pipe_open(&peer->channel.pipe, fd)
                      : -EPERM;
    if (r < 0) {
        close(fd);
        channel_close(&peer->channel, r);
    } else {
        channel_start(&peer->channel);
    }
}

bool peers_make_room(struct server *server)
{
    if (server->peer_count < server->peer_limit)
        return true;
    struct peer *peer;
    DL_FOREACH(server->peers, peer) {
        if (!peer->request) {
            channel_close(&peer->channel, 0);
            break;
        }
    }
    return false;
}

const Wire__Request *peer_take_request(struct peer *peer, struct arena *arena, blob payload)
{
    const Wire__Request *request =
        channel_take_message(&peer->channel, arena, &wire__request__descriptor, payload);
    if (request && request->rejected && peer->offered_entry)
        storage_take_back_use(&peer->server->storage, peer->offered_entry);
    return request;
}

void peer_reply(struct peer *peer, const Wire__Reply *reply)
{
    struct storage *storage = &peer->server->storage;
    const bool is_local_hit = reply->origin == WIRE__ORIGIN__HIT && !reply->is_remote;
    peer->offered_entry = is_local_hit ? storage->latest_use : 0;
    tally_latency(storage, reply, clock_ns(CLOCK_MONOTONIC) - peer->asked_ns);
    peer->request = NULL;
    peer->server->last_busy_ms = uv_now(peer->server->loop);
    DL_DELETE(peer->server->peers, peer);
    DL_APPEND(peer->server->peers, peer);
    channel_send(&peer->channel, &reply->base);
}

unsigned peers_send_heartbeats(struct server *server)
{
    unsigned waiting = 0;
    struct peer *peer;
    DL_FOREACH(server->peers, peer) {
        waiting += peer->request != NULL;
        if (peer->request && !channel_has_backlog(&peer->channel))
            channel_send(&peer->channel, NULL);
    }
    return waiting;
}

void peers_close(struct server *server, bool idle_only)
{
    struct peer *peer;
    DL_FOREACH(server->peers, peer)
        if (!idle_only || (!peer->request && !channel_has_backlog(&peer->channel)))
            channel_close(&peer->channel, 0);
}
