#include "protocol/message.h"

blob blob_of(const void *data, size_t size)
{
    return (blob){.len = size, .data = (uint8_t *)data};
}

blob blob_copy(struct arena *arena, blob data)
{
    return blob_of(arena_copy(arena, data.data, data.len), data.len);
}

const char *blob_string(blob data)
{
    return data.len > 0 ? (const char *)data.data : "";
}

bool blob_equals(blob a, blob b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

blob message_pack(struct arena *arena, const ProtobufCMessage *message)
{
    uint8_t *data = arena_alloc(arena, protobuf_c_message_get_packed_size(message));
    return blob_of(data, protobuf_c_message_pack(message, data));
}

static void *allocate(void *arena, size_t size)
{
    char *memory = arena_alloc(arena, size + 1);
    memory[size] = '\0';
    return memory;
}

static void keep(void *arena, void *memory)
{
    (void)arena, (void)memory;
}

void *message_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, blob packed)
{
    ProtobufCAllocator allocator = {allocate, keep, arena};
    return protobuf_c_message_unpack(type, &allocator, packed.len, packed.data);
}
