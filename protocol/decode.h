/* Unpacks a message within its own bytes. protobuf-c copies every field, and on a hit the page
 * faults of those copies cost more than all else but the check of the files. */
#pragma once

#include "protocol/message.h"

/* This many bytes in front of a message let its first large fields stay out of the arena. */
enum { DECODE_HEADROOM = 64 };

/* Undoes message_pack as message_unpack does, but drops unknown fields. It overwrites `packed` and
 * the `headroom` bytes before it, which must last as long as the result. */
void *decode_in_place(struct arena *arena, const ProtobufCMessageDescriptor *type, blob packed,
                      size_t headroom);
/* Takes the first field off `packed`, which is not changed. `ret` is empty for a number. */
bool decode_next_field(blob *packed, uint32_t *ret_number, blob *ret);
