#include "server/recent.h"

#include <stdlib.h>
#include <uthash.h>

enum { BYTE_LIMIT = 16 << 20, ENTRY_BYTE_LIMIT = BYTE_LIMIT / 4 };

struct recent_entry {
    struct digest key;
    int64_t id;
    size_t size;
    blob manifest;
    blob result;
    UT_hash_handle hh;
    uint8_t blobs[];
};

static struct recent_entry *find(const struct recent *recent, const struct digest *key)
{
    struct recent_entry *found;
    HASH_FIND(hh, recent->entries, key, sizeof *key, found);
    return found;
}

static void drop(struct recent *recent, struct recent_entry *entry)
{
    /* The static analyser does not know that the first entry has none before it. */
    if (entry == recent->entries && entry->hh.prev)
        __builtin_unreachable();
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): deleting the head moves `entries` on */
    HASH_DEL(recent->entries, entry);
    recent->bytes -= entry->size;
    free(entry);
}

bool recent_load(struct recent *recent, const struct digest *key, struct entry *entry)
{
    struct recent_entry *found = find(recent, key);
    if (!found || found->id != entry->id)
        return false;
    if (found->hh.next) {
        HASH_DEL(recent->entries, found);
        HASH_ADD(hh, recent->entries, key, sizeof *key, found);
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
    struct recent_entry *earlier = find(recent, key);
    const size_t size = sizeof(struct recent_entry) + entry->manifest.len + entry->result.len;
    if (size > ENTRY_BYTE_LIMIT || (earlier && earlier->id == entry->id))
        return;
    /* Every edit of a header makes a new entry, and the old one is rarely offered again. */
    if (earlier)
        drop(recent, earlier);
    while (recent->entries && recent->bytes + size > BYTE_LIMIT)
        drop(recent, recent->entries);
    struct recent_entry *added = malloc(size);
    if (!added)
        return;
    *added = (struct recent_entry){*key, entry->id, size};
    added->manifest = copy_to(added->blobs, entry->manifest);
    added->result = copy_to(added->blobs + entry->manifest.len, entry->result);
    HASH_ADD(hh, recent->entries, key, sizeof *key, added);
    recent->bytes += size;
}

void recent_clear(struct recent *recent)
{
    while (recent->entries)
        drop(recent, recent->entries);
}
