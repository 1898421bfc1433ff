/* Client connections. Each carries one request at a time. */
#pragma once

#include "server/server.h"

/* Takes over the descriptor. */
void peer_open(struct server *server, int fd);
/* Whether there is room for another now. If not, it starts to close the one that has been idle
 * longest, whose client will connect again when it needs to. */
bool peers_make_room(struct server *server);
/* See channel_take_message. */
const Wire__Request *peer_take_request(struct peer *peer, struct arena *arena, blob payload);
/* Answers the peer's request, which is then no longer its concern. */
void peer_reply(struct peer *peer, const Wire__Reply *reply);
/* Returns how many clients are waiting. */
unsigned peers_send_heartbeats(struct server *server);
void peers_close(struct server *server, bool idle_only);
