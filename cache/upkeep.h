/* Pruning, clearing and checking a cache that daemons may be using. Functions return a negative
 * errno on failure. */
#pragma once

#include "cache/catalog.h"
#include "cache/progress.h"

/* In short transactions, so that compiles go on being stored. Returns how many were there. */
int upkeep_remove(struct store *store, id_list ids, cause reason, progress_report *progress);
/* Removes all entries and the history, and returns how many entries that was. */
int upkeep_clear(struct store *store, progress_report *progress);
/* 1 if the files that an entry was made from have changed in its recorded folder, or 0. */
int upkeep_is_stale(struct store *store, const struct listing *listing);

struct verdict {
    uint64_t entries;
    string_list flaws; /* of the database itself */
    id_list damaged;
    bool has_wrong_totals;
};

int upkeep_verify(struct store *store, struct arena *arena, progress_report *progress,
                  struct verdict *ret);
/* For a database without flaws: removes the damaged entries, and counts the rest again. */
int upkeep_repair(struct store *store, const struct verdict *verdict, progress_report *progress);
