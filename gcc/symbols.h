/* The functions in the device code that GCC has made of a program. */
#pragma once

#include <uthash.h>

#include "gcc/ptx.h"
#include "gcc/record.h"

struct device_symbol {
    const char *name;
    bool is_defined, is_global;
    bool is_used; /* by anything but an anchor */
    struct ptx_prototype prototype;

    /* From GCC's dump, for a definition. */
    enum level level;
    string_list types; /* the result's and the parameters', with typedef names left in */
    bool has_noipa;

    Offload__Routine *routine;
    bool loses_body;
    UT_hash_handle hh;
};

struct symbol_table {
    struct arena *arena;
    struct device_symbol *symbols;
};

struct device_symbol *symbols_find(const struct symbol_table *table, const char *name,
                                   size_t length);
/* Adds it if need be. */
struct device_symbol *symbols_get(struct symbol_table *table, const char *name, size_t length);
void symbols_release(struct symbol_table *table);
bool symbols_is_anchor(const char *name);

/* Reads what -fdump-tree-oaccdevlow has written. */
void symbols_read_dump(struct symbol_table *table, const char *dump);
/* Whether two types that the dump or signature.h has spelt may be the same. What a typedef name
 * stands for is not known. */
bool symbols_types_may_agree(struct arena *arena, const char *a, const char *b);
