/* What gfortran has made of a source's declarations, from -fdump-fortran-original. */
#pragma once

#include "gcc/record.h"

struct fortran_symbol {
    const char *local_name, *name;
    const char *label; /* under bind(C); or NULL */
    const char *type, *attributes, *array, *result;
    string_list arguments;
    string_list components;
    const struct fortran_space *space;
    bool is_generic;
};

/* A program unit or a procedure. */
struct fortran_space {
    const char *name;
    const struct fortran_space *parent;
    size_t indentation;
    VECTOR(struct fortran_symbol *) symbols;
};

struct fortran_dump {
    struct arena *arena;
    VECTOR(struct fortran_space *) spaces;
};

struct fortran_dump fortran_dump_read(struct arena *arena, const char *text);
/* `parent` is NULL for a program unit. These return NULL if there is none. */
const struct fortran_space *fortran_dump_space(const struct fortran_dump *dump,
                                               const struct fortran_space *parent,
                                               const char *name);
const struct fortran_symbol *fortran_dump_look_up(const struct fortran_space *space,
                                                  const char *name);
bool fortran_symbol_is(const struct fortran_symbol *symbol, const char *attribute);

/* Fills in a routine's signature and values, or its obstacle, from the procedure's own space. */
void fortran_dump_describe(struct arena *arena, const struct fortran_space *procedure,
                           bool has_c_binding, Offload__Routine *routine);
