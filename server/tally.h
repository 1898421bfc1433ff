/* What the daemon counts and logs about requests, and its answer to `accdctl stats`. */
#pragma once

#include "server/server.h"

/* Call it before the reply to a local hit. */
void tally_use(struct storage *storage, const Wire__Request *request, int64_t entry_id);
/* Takes back the reply that a request rejects, so that each of the client's calls counts once. */
void tally_rejection(struct server *server, const Wire__Request *request);
void tally_reply(struct server *server, const Wire__Request *request, const Wire__Reply *reply);
void tally_latency(struct storage *storage, const Wire__Reply *reply, int64_t elapsed_ns);
/* Also starts the writes that were put off, so that the commands can wait for them. */
void tally_report(struct storage *storage, struct arena *arena, Wire__Reply *reply);
