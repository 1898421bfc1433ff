/* A result and its manifest, as the content of an object. */
#pragma once

#include "protocol/message.h"
#include "protocol/remote.pb-c.h"

/* Of an object as stored. */
enum { ENTRY_SIZE_LIMIT = 64 << 20 };

/* False if it is too large. */
bool entry_pack(struct arena *arena, const Wire__Reply *reply, blob *ret);
/* NULL if it is malformed, or would be larger than any result can be. */
const Remote__Entry *entry_unpack(struct arena *arena, blob content);
