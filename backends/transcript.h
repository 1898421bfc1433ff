/* Records how a vendor's library answers every question about a finished program or link, so that
 * the preload can answer in the same way. */
#pragma once

#include "base/arena.h"
#include "base/digest.h"
#include "protocol/vendor_api.h"

struct transcript {
    struct arena *arena;
    VECTOR(Wire__Answer *) answers;
    uint32_t flow_calls;
};

/* With `logs_only`, leaves out the functions that crash after a failure. */
void transcript_record(struct transcript *transcript, const struct vendor_api *api, void *library,
                       void *handle, bool logs_only);
/* An answer that has the given function and argument; the rest is for the caller to fill in. */
Wire__Answer *transcript_add(struct transcript *transcript, const char *function,
                             const char *argument);
/* Of the answers that this process has recorded, less what differs between any two compiles. */
struct digest transcript_digest(const struct transcript *transcript);
