/* Compiles without the daemon, in a worker that this process starts. */
#pragma once

#include "client/call.h"

/* Always gives a reply, with `why` as its note. */
Wire__Reply *direct_ask(struct call *call, const Wire__Request *request, const char *why);
