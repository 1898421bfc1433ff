/* Attaches OpenMP's variants to their base functions, and chooses among them.
 *
 * A variant that a directive names is called as a `bind` target is, through a forwarder. One that a
 * block defines has the base function's own name, so it stays and the other definitions go. */
#pragma once

#include "directives/openmp.h"
#include "directives/routines.h"

struct variant {
    const char *name;
    const struct match *match;
    struct application application; /* its line is NULL if a block defines it */
    struct function *definition;    /* in a block that matches */
    uint64_t score;
    const char *loss; /* why another is called; NULL for the one that is */
};

/* Marks the functions that a scanned unit's blocks define. */
void variants_find_definitions(struct unit *unit);
/* Gives those the linkage of their base functions, so it comes before any function gets its symbol.
 * Returns false after logging that there are too many. */
bool variants_prepare(struct program *program);
/* Comes after the routine directives and bindings have been collected. */
void variants_choose(struct program *program);
