#include "remote/entry.h"

#include "cache/manifest.h"
#include "cache/packing.h"
#include "protocol/frame.h"

enum { ROOM_FOR_SEAL = 1024 };

bool entry_pack(struct arena *arena, const Wire__Reply *reply, blob *ret)
{
    AUTO_ARENA struct arena scratch = {0};
    Wire__Manifest *manifest =
        message_unpack(&scratch, &wire__manifest__descriptor, reply->manifest);
    if (!manifest)
        return false;
    manifest_blank_stamps(&scratch, manifest);
    Remote__Entry entry = REMOTE__ENTRY__INIT;
    entry.manifest = message_pack(&scratch, &manifest->base);
    entry.result = reply->result;
    entry.compile_us = reply->compile_us;
    entry.published_ns = clock_ns(CLOCK_REALTIME);
    *ret = packing_compress(arena, message_pack(&scratch, &entry.base));
    return ret->len > 0 && ret->len <= ENTRY_SIZE_LIMIT - ROOM_FOR_SEAL;
}

const Remote__Entry *entry_unpack(struct arena *arena, blob content)
{
    AUTO_ARENA struct arena scratch = {0};
    ZSTD_DCtx *decompressor = ZSTD_createDCtx();
    blob plain;
    const bool is_whole = decompressor && packing_decompress(decompressor, &scratch, content,
                                                             FRAME_SIZE_LIMIT, &plain);
    ZSTD_freeDCtx(decompressor);
    return is_whole ? message_unpack(arena, &remote__entry__descriptor, plain) : NULL;
}
