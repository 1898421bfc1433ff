#include "server/failures.h"

/* One failure may be bad luck, such as the node running out of memory. */
enum { TOLERATED = 2, MEMORY_MS = 60 * 60 * 1000 };

static unsigned recent_count(const struct failure *item, const struct digest *key, uint64_t now_ms)
{
    return digest_equals(key, item->key.bytes, DIGEST_SIZE) && now_ms - item->latest_ms < MEMORY_MS
               ? item->count
               : 0;
}

void failures_note(struct failures *failures, const struct digest *key, uint64_t now_ms)
{
    struct failure *item = &failures->items[key->bytes[0]];
    *item = (struct failure){*key, now_ms, recent_count(item, key, now_ms) + 1};
}

bool failures_bar(const struct failures *failures, const struct digest *key, uint64_t now_ms)
{
    return recent_count(&failures->items[key->bytes[0]], key, now_ms) >= TOLERATED;
}
