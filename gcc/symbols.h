/* The functions in the device code that GCC has made of a program. */
#pragma once

#include "gcc/ptx.h"
#include "gcc/record.h"
#include "gcc/table.h"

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
};

struct device_symbol *symbols_find(const struct table *table, const char *name, size_t length);
/* Adds it if need be. */
struct device_symbol *symbols_get(struct table *table, const char *name, size_t length);
bool symbols_is_anchor(const char *name);
/* A header may bind many routines that a program has no use for. */
bool symbols_is_needed(const struct device_symbol *symbol);
