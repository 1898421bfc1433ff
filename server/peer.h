/* Client connections. Each carries one request at a time. */
#pragma once

#include "server/server.h"

void peer_accept(struct server *server);
/* See channel_take_message. */
const Wire__Request *peer_take_request(struct peer *peer, struct arena *arena, blob payload);
/* Answers the peer's request, which is then no longer its concern. */
void peer_reply(struct peer *peer, const Wire__Reply *reply);
/* Returns how many clients are waiting. */
unsigned peers_send_heartbeats(struct server *server);
void peers_close(struct server *server);
