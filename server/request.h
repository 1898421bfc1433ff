/* One request's way through the daemon: the cache, then a compile in progress, then a worker. */
#pragma once

#include "server/server.h"

/* NULL if the payload is malformed. */
struct request *request_new(struct server *server, struct peer *peer, blob payload);
/* Ends in peer_reply, now or later, after which the request is gone. */
void request_start(struct request *request);
/* The peer has gone. The request frees itself as soon as it can. */
void request_abandon(struct request *request);
