/* Messages to bytes and back, in an arena. */
#pragma once

#include "base/arena.h"
#include "protocol/wire.pb-c.h"

typedef ProtobufCBinaryData blob;

blob blob_of(const void *data, size_t size);
blob blob_copy(struct arena *arena, blob data);
/* The text in an unpacked or copied blob, which may be empty. */
const char *blob_string(blob data);
bool blob_equals(blob a, blob b);

blob message_pack(struct arena *arena, const ProtobufCMessage *message);
/* NULL if the bytes are malformed. Strings in the result are never NULL, and a NUL follows
 * every bytes field that is not empty. */
void *message_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, blob packed);
