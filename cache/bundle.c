#include "cache/bundle.h"

#include <endian.h>
#include <errno.h>

#define MAGIC "accd bundle\n"

enum { RECORD_SIZE_LIMIT = INT32_MAX };

struct file_header {
    char magic[sizeof MAGIC - 1];
    uint32_t version;
};

struct record_header {
    uint32_t type;
    uint32_t size;
};

static struct digest link_of(const struct bundle *bundle, uint32_t type, blob content)
{
    struct hasher hasher = hasher_start();
    hasher_add(&hasher, "chain", bundle->chain.bytes, DIGEST_SIZE);
    hasher_add_number(&hasher, "type", type);
    hasher_add(&hasher, "content", content.data, content.len);
    return hasher_finish(&hasher);
}

static bool put(struct bundle *bundle, const void *data, size_t size)
{
    bundle->position += size;
    return size == 0 || fwrite(data, size, 1, bundle->file) == 1;
}

int bundle_start_writing(struct bundle *bundle)
{
    struct file_header header = {.version = htole32(BUNDLE_VERSION)};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    return put(bundle, &header, sizeof header) ? 0 : -errno;
}

int bundle_write(struct bundle *bundle, enum record_type type, blob content)
{
    if (content.len > RECORD_SIZE_LIMIT)
        return -EFBIG;
    const struct record_header header = {htole32(type), htole32((uint32_t)content.len)};
    bundle->chain = link_of(bundle, type, content);
    return put(bundle, &header, sizeof header) && put(bundle, content.data, content.len) &&
                   put(bundle, bundle->chain.bytes, DIGEST_SIZE)
               ? 0
               : -errno;
}

static const char cut_short[] = "it is cut short or damaged";

static const char *get(struct bundle *bundle, void *data, size_t size)
{
    if (size > bundle->size - bundle->position)
        return cut_short;
    if (size > 0 && fread(data, size, 1, bundle->file) != 1)
        return ferror(bundle->file) ? strerror(errno) : cut_short;
    bundle->position += size;
    return NULL;
}

const char *bundle_start_reading(struct bundle *bundle)
{
    FILE *file = bundle->file;
    const off_t size = fseeko(file, 0, SEEK_END) == 0 ? ftello(file) : -1;
    if (size < 0 || fseeko(file, 0, SEEK_SET) < 0)
        return strerror(errno);
    *bundle = (struct bundle){file, .size = (uint64_t)size};
    struct file_header header;
    const char *problem = get(bundle, &header, sizeof header);
    if (problem && problem != cut_short)
        return problem;
    if (problem || memcmp(header.magic, MAGIC, sizeof header.magic) != 0)
        return "it is not a bundle from 'accdctl export'";
    return le32toh(header.version) == BUNDLE_VERSION ? NULL : "it needs a newer version of accd";
}

const char *bundle_read(struct bundle *bundle, struct arena *arena, enum record_type *ret_type,
                        blob *ret)
{
    struct record_header header;
    const char *problem = get(bundle, &header, sizeof header);
    if (problem)
        return problem;
    const uint32_t type = le32toh(header.type);
    const size_t size = le32toh(header.size);
    if (size > RECORD_SIZE_LIMIT || size > bundle->size - bundle->position)
        return cut_short;
    *ret = blob_of(arena_alloc(arena, size), size);
    uint8_t link[DIGEST_SIZE];
    if ((problem = get(bundle, ret->data, size)) || (problem = get(bundle, link, sizeof link)))
        return problem;
    bundle->chain = link_of(bundle, type, *ret);
    if (!digest_equals(&bundle->chain, link, sizeof link))
        return "it is damaged: a checksum does not match";
    if (type > RECORD_HEADER_SET)
        return "it has a record of an unknown type";
    *ret_type = type;
    return type == RECORD_END && bundle->position < bundle->size ? "it goes on past its end" : NULL;
}
