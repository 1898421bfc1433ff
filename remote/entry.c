#include "remote/entry.h"

#include <zstd.h>

#include "cache/manifest.h"
#include "protocol/frame.h"

enum { COMPRESSION_LEVEL = 3, ROOM_FOR_SEAL = 1024 };

bool entry_pack(struct arena *arena, const Wire__Reply *reply, blob *ret)
{
    AUTO_ARENA struct arena scratch = {0};
    Wire__Manifest *manifest =
        message_unpack(&scratch, &wire__manifest__descriptor, reply->manifest);
    if (!manifest)
        return false;
    manifest_drop_stamps(manifest);
    Remote__Entry entry = REMOTE__ENTRY__INIT;
    entry.manifest = message_pack(&scratch, &manifest->base);
    entry.result = reply->result;
    entry.compile_us = reply->compile_us;
    entry.published_ns = clock_ns(CLOCK_REALTIME);
    const blob plain = message_pack(&scratch, &entry.base);

    const size_t limit = ENTRY_SIZE_LIMIT - ROOM_FOR_SEAL;
    const size_t room =
        ZSTD_compressBound(plain.len) < limit ? ZSTD_compressBound(plain.len) : limit;
    ret->data = arena_alloc(arena, room);
    ret->len = ZSTD_compress(ret->data, room, plain.data, plain.len, COMPRESSION_LEVEL);
    return !ZSTD_isError(ret->len);
}

const Remote__Entry *entry_unpack(struct arena *arena, blob content)
{
    const unsigned long long size = ZSTD_getFrameContentSize(content.data, content.len);
    if (size > FRAME_SIZE_LIMIT)
        return NULL;
    AUTO_ARENA struct arena scratch = {0};
    const blob plain = blob_of(arena_alloc(&scratch, size), size);
    return ZSTD_decompress(plain.data, size, content.data, content.len) == size
               ? message_unpack(arena, &remote__entry__descriptor, plain)
               : NULL;
}
