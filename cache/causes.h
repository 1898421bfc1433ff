/* Finds out why a request missed, while the entries that it could be compared with are still there.
 * A miss pays for a few indexed look-ups, whatever the cache holds. */
#pragma once

#include "cache/store.h"

/* A packed Event, for an addition with a recipe that is about to be stored. */
blob causes_explain(struct store *store, struct arena *arena, const struct addition *addition,
                    const Stored__Entry *entry, const struct manifest_summary *summary);
