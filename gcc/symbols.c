#include "gcc/symbols.h"

struct device_symbol *symbols_find(const struct table *table, const char *name, size_t length)
{
    const struct table_entry *entry = table_find(table, name, length);
    return entry ? entry->value : NULL;
}

struct device_symbol *symbols_get(struct table *table, const char *name, size_t length)
{
    struct device_symbol *symbol = symbols_find(table, name, length);
    if (symbol)
        return symbol;
    struct table_entry *entry = table_get(table, arena_copy(table->arena, name, length));
    entry->value = symbol = ARENA_NEW(table->arena, struct device_symbol, 1);
    symbol->name = entry->key;
    return symbol;
}

bool symbols_is_anchor(const char *name)
{
    return strstr(name, RECORD_ANCHOR) != NULL;
}

bool symbols_is_needed(const struct device_symbol *symbol)
{
    return symbol->is_used || (symbol->is_defined && symbol->is_global);
}
