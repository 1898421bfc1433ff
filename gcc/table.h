/* A hash table from strings to pointers, in an arena. It keeps the order in which keys came. */
#pragma once

#include <uthash.h>

#include "base/arena.h"

struct table_entry {
    const char *key;
    void *value;
    UT_hash_handle hh;
};

/* Start one as `{.arena = arena}`. */
struct table {
    struct arena *arena;
    struct table_entry *entries;
};

#define FOR_EACH_ENTRY(entry, table) \
    for (struct table_entry * (entry) = (table).entries; (entry); (entry) = (entry)->hh.next)

/* NULL if there is none. */
struct table_entry *table_find(const struct table *table, const char *key, size_t length);
bool table_has(const struct table *table, const char *key);
/* Adds it, with a NULL value, if need be. */
struct table_entry *table_get(struct table *table, const char *key);
