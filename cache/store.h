/* The SQLite store. A `struct store` is one connection, for one thread at a time. Functions return
 * a negative errno on failure. */
#pragma once

#include "cache/history.h"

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
    int64_t hits; /* less those that clients turned down */
};

struct store_totals {
    uint64_t entries;
    uint64_t bytes;
    int64_t cleared_ns;
};

/* A result to be stored. */
struct addition {
    const struct digest *key;
    const Wire__Manifest *manifest;
    blob result;
    uint64_t compile_us;
    bool is_remote;
    const struct label *label;   /* needed with a recipe */
    const struct recipe *recipe; /* may be NULL */
};

/* What the table of entries says of a manifest. */
struct manifest_summary {
    const char *folder;
    struct digest facts;
    bool settled;
};

int store_open(const char *folder, int patience_ms, struct store **ret);
void store_close(struct store *store);

/* Lists the entries that could serve `folder`, latest checked first, without their blobs. Returns
 * how many. */
int store_list(struct store *store, const struct digest *key, const char *folder, struct entry *ret,
               int capacity);
/* Fills in a listed entry's blobs: 1, or 0 if it is gone or damaged. */
int store_load(struct store *store, struct arena *arena, const struct digest *key,
               struct entry *entry);
/* Notes why it was compiled, replaces any entry with the same facts, then evicts down to the cap.
 * Returns how many entries that took, or -EFBIG if this one alone is over the cap. */
int store_put(struct store *store, const struct addition *addition, uint64_t max_size);
/* Gives an entry a manifest with newer stamps, and with it a new id. Then it evicts likewise. */
int store_restamp(struct store *store, const struct digest *key, int64_t *id,
                  const Wire__Manifest *manifest, uint64_t max_size);
/* Evicts down to the cap, and returns how many entries that took. */
int store_trim(struct store *store, uint64_t max_size);
/* Returns how many of them were there. */
int store_remove(struct store *store, const int64_t *ids, size_t count, cause reason);
int store_mark_checked(struct store *store, int64_t id);
/* Reorders `uses`. */
int store_mark_used(struct store *store, struct entry_use *uses, size_t count);
int store_get_totals(struct store *store, struct store_totals *ret);

struct manifest_summary store_summarize(const Wire__Manifest *manifest);
uint64_t store_size_of(const Stored__Entry *entry);
/* These two are for use within a transaction. Inserting keeps an entry that has the same facts, and
 * returns 1 if there was none, or 0. Evicting returns how many entries it took. */
int store_insert(struct store *store, const Stored__Entry *entry,
                 const struct manifest_summary *summary);
int store_evict(struct store *store, uint64_t max_size);

/* Packed Compiler records. Getting returns 1, or 0 if there is none. */
int store_get_compiler(struct store *store, struct arena *arena, const struct digest *name,
                       blob *ret);
int store_put_compiler(struct store *store, const struct digest *name, blob record);
