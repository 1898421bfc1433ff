/* The cache as its user sees it: entries by name, cost and use. Functions that return int give a
 * negative errno on failure. */
#pragma once

#include "cache/store.h"

enum { SHORTEST_ENTRY_NAME = 4, ENTRY_NAME_LENGTH = 16 };

struct listing {
    int64_t id;
    struct digest key;
    const char *entry_name; /* unlike the id, the same after restamping and in every cache */
    const char *scope;      /* Manifest.folder */
    struct label label;
    uint64_t size, compile_us, hits;
    int64_t made_ns; /* 0 if it is not known */
    int64_t used_ns;
    bool is_recorded;
    int64_t job_hash;
};

/* A zeroed one takes every entry. */
struct selection {
    const char *name, *toolchain, *arch; /* patterns as in a shell */
    int64_t used_after_ns, used_before_ns;
};

/* Largest first. */
enum order { BY_ID, BY_RECENCY, BY_COST, BY_SIZE, BY_HITS, BY_SAVING };

/* The sums for one toolchain and architecture. */
struct kind {
    const char *toolchain, *arch;
    uint64_t entries, bytes, hits, remote_hits, misses, saved_us;
};

typedef VECTOR(struct kind) kind_list;

const char *catalog_entry_name(struct arena *arena, blob key, blob facts);
/* 1, or 0 if it is gone. */
int catalog_get(struct store *store, struct arena *arena, int64_t id, struct listing *ret);
/* Its manifest, and its result unless that is NULL: 1, or 0 if it is gone or damaged. */
int catalog_open(struct store *store, struct arena *arena, const struct listing *listing,
                 Wire__Manifest **ret_manifest, Wire__Result **ret_result);
/* A `limit` of 0 is none. */
int catalog_select(struct store *store, struct arena *arena, const struct selection *selection,
                   enum order order, uint64_t limit, id_list *ret);
/* The entries whose name starts so. -EINVAL if none could. */
int catalog_find(struct store *store, struct arena *arena, const char *start, id_list *ret);

/* Those that have entries or counts, largest first. */
int catalog_list_kinds(struct store *store, struct arena *arena, kind_list *ret);
int catalog_zero_kinds(struct store *store);
