/* The SQLite store. A `struct store` is one connection, for one thread at a time. Functions return
 * a negative errno on failure. */
#pragma once

#include "base/digest.h"
#include "protocol/message.h"

/* One key has a result for each state of its headers, up to this many. */
enum { STORE_VARIANT_LIMIT = 64 };

struct entry {
    int64_t id;
    int64_t checked_ns; /* when its manifest was last found to hold */
    uint64_t size;      /* as stored */
    uint64_t compile_us;
    bool settled;
    blob manifest;
    blob result;
};

struct entry_use {
    int64_t id;
    int64_t at_ns;
};

struct store_totals {
    uint64_t entries;
    uint64_t bytes;
};

struct store;

int store_open(const char *folder, int patience_ms, struct store **ret);
void store_close(struct store *store);

/* Lists the entries that could serve `folder`, latest checked first, without their blobs. Returns
 * how many. */
int store_list(struct store *store, const struct digest *key, const char *folder, struct entry *ret,
               int capacity);
/* Fills in a listed entry's blobs: 1, or 0 if it is gone or damaged. */
int store_load(struct store *store, struct arena *arena, const struct digest *key,
               struct entry *entry);
/* Replaces any entry with the same facts, then evicts down to the cap. Returns how many entries
 * that took, or -EFBIG if this one alone is over the cap. */
int store_put(struct store *store, const struct digest *key, const Wire__Manifest *manifest,
              blob result, uint64_t compile_us, uint64_t max_size);
/* Evicts down to the cap, and returns how many entries that took. */
int store_trim(struct store *store, uint64_t max_size);
/* Returns 1, or 0 if it was gone already. */
int store_remove(struct store *store, int64_t id);
int store_mark_checked(struct store *store, int64_t id);
int store_mark_used(struct store *store, const struct entry_use *uses, size_t count);
int store_get_totals(struct store *store, struct store_totals *ret);

/* Packed Compiler records. Getting returns 1, or 0 if there is none. */
int store_get_compiler(struct store *store, struct arena *arena, const struct digest *name,
                       blob *ret);
int store_put_compiler(struct store *store, const struct digest *name, blob record);
