/* The entries of the latest hits, checked and decompressed, since a job's other ranks are about to
 * ask for them too. The store never changes an entry's blobs or reuses its id, and it alone says
 * which entry to offer, so nothing here can go stale. For the loop's thread. */
#pragma once

#include "cache/store.h"

struct recent {
    struct recent_entry *entries; /* least recently used first */
    size_t bytes;
};

/* Fills in a listed entry's blobs, which last until the next recent_add. */
bool recent_load(struct recent *recent, const struct digest *key, struct entry *entry);
/* The blobs must be those that the store has under the entry's id. */
void recent_add(struct recent *recent, const struct digest *key, const struct entry *entry);
void recent_clear(struct recent *recent);
