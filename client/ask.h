/* Gets a request answered: by the daemon if at all possible, and otherwise by a worker of our own.
 */
#pragma once

#include "client/call.h"
#include "protocol/message.h"

/* Returns NULL, or why the daemon gave no reply. */
const char *ask_daemon(struct call *call, const Wire__Request *request, Wire__Reply **ret);
/* Always gives a reply. One from the daemon has been checked against this process's files. */
Wire__Reply *ask(struct call *call, Wire__Request request);
