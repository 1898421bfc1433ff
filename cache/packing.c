#include "cache/packing.h"

enum {
    COMPRESSION_LEVEL = 3,
    /* Entropy coding would save a small blob little, and its tables cost a tenth of a hit. */
    SMALL_BLOB_LEVEL = -1,
    SMALL_BLOB_SIZE = 16 * 1024,
    /* The best that zstd can do is four bytes for a whole block. */
    RATIO_LIMIT = ZSTD_BLOCKSIZE_MAX / 4,
};

blob packing_compress(struct arena *arena, blob plain)
{
    const size_t bound = ZSTD_compressBound(plain.len);
    void *data = arena_alloc(arena, bound);
    const size_t size =
        ZSTD_compress(data, bound, plain.data, plain.len,
                      plain.len < SMALL_BLOB_SIZE ? SMALL_BLOB_LEVEL : COMPRESSION_LEVEL);
    return blob_of(data, ZSTD_isError(size) ? 0 : size);
}

bool packing_fits(blob packed, size_t limit)
{
    const unsigned long long size = ZSTD_getFrameContentSize(packed.data, packed.len);
    return size <= limit && size / RATIO_LIMIT <= packed.len;
}

bool packing_decompress(ZSTD_DCtx *decompressor, struct arena *arena, blob packed, size_t limit,
                        blob *ret)
{
    if (!packing_fits(packed, limit))
        return false;
    const size_t size = ZSTD_getFrameContentSize(packed.data, packed.len);
    *ret = blob_of(arena_alloc(arena, size), size);
    return ZSTD_decompressDCtx(decompressor, ret->data, size, packed.data, packed.len) == size;
}

struct digest packing_checksum(blob key, blob first, blob second)
{
    struct hasher hasher = hasher_start();
    hasher_add(&hasher, "key", key.data, key.len);
    hasher_add(&hasher, "manifest", first.data, first.len);
    hasher_add(&hasher, "result", second.data, second.len);
    return hasher_finish(&hasher);
}

bool packing_is_intact(blob checksum, blob key, blob first, blob second)
{
    const struct digest computed = packing_checksum(key, first, second);
    return digest_equals(&computed, checksum.data, checksum.len);
}
