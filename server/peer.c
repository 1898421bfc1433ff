#include "server/peer.h"

#include <errno.h>
#include <utlist.h>

#include "protocol/endpoint.h"
#include "protocol/frame.h"
#include "server/channel.h"
#include "server/log.h"
#include "server/request.h"

struct peer {
    struct arena arena;
    struct channel channel;
    struct server *server;
    struct request *request;
    struct peer *prev, *next;
};

static void on_message(struct channel *channel, blob payload)
{
    struct peer *peer = CONTAINER_OF(channel, struct peer, channel);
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
        log_line("dropped a client: %s", strerror(-channel->error));
    if (peer->request)
        request_abandon(peer->request);
    DL_DELETE(peer->server->peers, peer);
    arena_release_owner(&peer->arena);
}

void peer_accept(struct server *server)
{
    struct peer *peer = ARENA_OWNER(struct peer);
    peer->server = server;
    peer->channel = (struct channel){
        .size_limit = REQUEST_SIZE_LIMIT, .on_message = on_message, .on_close = on_close};
    channel_init(&peer->channel, server->loop);
    DL_APPEND(server->peers, peer);

    int fd;
    int r = uv_accept((uv_stream_t *)&server->listener, (uv_stream_t *)&peer->channel.pipe);
    if (r == 0 && (r = uv_fileno((uv_handle_t *)&peer->channel.pipe, &fd)) == 0)
        r = endpoint_admits(fd) ? 0 : -EPERM;
    if (r < 0)
        channel_close(&peer->channel, r);
    else
        channel_start(&peer->channel);
}

const Wire__Request *peer_take_request(struct peer *peer, struct arena *arena, blob payload)
{
    return channel_take_message(&peer->channel, arena, &wire__request__descriptor, payload);
}

void peer_reply(struct peer *peer, const Wire__Reply *reply)
{
    peer->request = NULL;
    peer->server->last_busy_ms = uv_now(peer->server->loop);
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

void peers_close(struct server *server)
{
    struct peer *peer;
    DL_FOREACH(server->peers, peer)
        channel_close(&peer->channel, 0);
}
