/* Finds the cached result of a request. */
#pragma once

#include "server/storage.h"

/* For the loop's thread: the entry that was last found right, if it is small or recent and its
 * stamps can be trusted. No file is checked, because the client does that anyway. The blobs must be
 * used before the next lookup. */
bool lookup_quickly(struct storage *storage, struct arena *arena, const Wire__Request *request,
                    const Wire__Compiler *compiler, struct entry *ret);

struct lookup {
    struct storage *storage;
    struct arena *arena;
    const Wire__Request *request;
    blob record; /* the packed Compiler */

    enum { LOOKUP_HIT, LOOKUP_MISS, LOOKUP_COMPILER_CHANGED } outcome;
    blob restamped_record; /* empty unless some of the record's stamps have settled */
    struct digest key;
    struct entry entry;
    bool is_restamped;         /* the entry's manifest is no longer the one stored under its id */
    int64_t latest_checked_ns; /* among the entries that were there */
};

/* For a pool thread: checks the compiler and every candidate by content. */
void lookup_thoroughly(struct lookup *lookup);
/* For the loop's thread: lets the next request for a hit that was found be answered quickly. */
void lookup_keep_hit(const struct lookup *lookup);
/* For the loop's thread: whether an entry has been stored since a lookup missed. */
bool lookup_is_outdated(const struct lookup *lookup);
