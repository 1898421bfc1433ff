#include "gcc/table.h"

/* So that the table needs no release of its own. */
#undef uthash_malloc
#undef uthash_free
#define uthash_malloc(size) arena_alloc(table->arena, size)
#define uthash_free(pointer, size) (void)0

struct table_entry *table_find(const struct table *table, const char *key, size_t length)
{
    struct table_entry *entry;
    HASH_FIND(hh, table->entries, key, length, entry);
    return entry;
}

bool table_has(const struct table *table, const char *key)
{
    return table_find(table, key, strlen(key)) != NULL;
}

struct table_entry *table_get(struct table *table, const char *key)
{
    struct table_entry *entry = table_find(table, key, strlen(key));
    if (entry)
        return entry;
    entry = ARENA_NEW(table->arena, struct table_entry, 1);
    entry->key = arena_strdup(table->arena, key);
    HASH_ADD_KEYPTR(hh, table->entries, entry->key, strlen(key), entry);
    return entry;
}
