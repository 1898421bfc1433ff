/* How blobs are kept: compressed, and under a checksum. */
#pragma once

#include <zstd.h>

#include "base/digest.h"
#include "protocol/message.h"

/* Empty if there is no memory. */
blob packing_compress(struct arena *arena, blob plain);
/* Whether a frame starts as it should, and promises at most `limit` bytes. */
bool packing_fits(blob packed, size_t limit);
/* False if the frame is damaged or does not fit. */
bool packing_decompress(ZSTD_DCtx *decompressor, struct arena *arena, blob packed, size_t limit,
                        blob *ret);

/* It covers the key, so that a damaged index cannot serve another entry's intact bytes. */
struct digest packing_checksum(blob key, blob first, blob second);
bool packing_is_intact(blob checksum, blob key, blob first, blob second);

static inline blob digest_blob(const struct digest *digest)
{
    return blob_of(digest->bytes, DIGEST_SIZE);
}
