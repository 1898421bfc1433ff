#include "server/recent.h"

#include <stdlib.h>
#include <uthash.h>

enum { BYTE_LIMIT = 16 << 20, ENTRY_BYTE_LIMIT = BYTE_LIMIT / 4 };

struct name {
    struct digest key;
    int64_t id;
};

struct recent_entry {
    struct name name;
    size_t size;
    blob manifest;
    blob result;
    UT_hash_handle hh;
    uint8_t blobs[];
};

static struct recent_entry *find(const struct recent *recent, const struct name *name)
{
    struct recent_entry *found;
    HASH_FIND(hh, recent->entries, name, sizeof *name, found);
    return found;
}

static void drop_oldest(struct recent *recent)
{
    struct recent_entry *oldest = recent->entries;
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): deleting the head moves `entries` on */
    HASH_DEL(recent->entries, oldest);
    recent->bytes -= oldest->size;
    free(oldest);
}

bool recent_load(struct recent *recent, const struct digest *key, struct entry *entry)
{
    struct recent_entry *found = find(recent, &(struct name){*key, entry->id});
    if (!found)
        return false;
    if (found->hh.next) {
        HASH_DEL(recent->entries, found);
        HASH_ADD(hh, recent->entries, name, sizeof found->name, found);
    }
    entry->manifest = found->manifest;
    entry->result = found->result;
    return true;
}

static blob copy_to(uint8_t *place, blob data)
{
    return blob_of(data.len > 0 ? memcpy(place, data.data, data.len) : place, data.len);
}

void recent_add(struct recent *recent, const struct digest *key, const struct entry *entry)
{
    const struct name name = {*key, entry->id};
    const size_t size = sizeof(struct recent_entry) + entry->manifest.len + entry->result.len;
    if (size > ENTRY_BYTE_LIMIT || find(recent, &name))
        return;
    while (recent->entries && recent->bytes + size > BYTE_LIMIT)
        drop_oldest(recent);
    struct recent_entry *added = malloc(size);
    if (!added)
        return;
    *added = (struct recent_entry){name, size};
    added->manifest = copy_to(added->blobs, entry->manifest);
    added->result = copy_to(added->blobs + entry->manifest.len, entry->result);
    HASH_ADD(hh, recent->entries, name, sizeof name, added);
    recent->bytes += size;
}

void recent_clear(struct recent *recent)
{
    while (recent->entries)
        drop_oldest(recent);
}
