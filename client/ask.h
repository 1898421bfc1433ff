/* Gets a request answered: by the daemon if at all possible, and otherwise by a worker of our own.
 */
#pragma once

#include "client/call.h"
#include "protocol/message.h"

/* Returns NULL, or why the daemon gave no reply. Checking the reply's manifest uses it up. */
const char *ask_daemon(struct call *call, const Wire__Request *request, Wire__Reply **ret);
/* The same, for a reply that has been checked against this process's files. */
const char *ask_daemon_until_it_holds(struct call *call, Wire__Request request, Wire__Reply **ret);
/* Always gives a reply. */
Wire__Reply *ask(struct call *call, Wire__Request request);
/* Unpacks the result, which can be done only once. NULL if it is malformed. */
Wire__Result *ask_take_result(struct arena *arena, const Wire__Reply *reply);
/* Fills in all of a compile request but its toolchain and the call's job. Returns NULL, or why it
 * cannot. */
const char *ask_prepare_compile(struct call *call, Wire__Request *ret);
/* One figure of the reply to STATS, or 0 if it has none of that name. */
uint64_t ask_counter(const Wire__Reply *stats, const char *name);
