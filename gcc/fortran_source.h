/* Takes `bind` and `device_type` out of Fortran, and into records.
 *
 * Kinds and derived types may come from modules, so only gfortran can tell a routine's signature.
 * It is asked with a probe: the rewritten source, with a twin for each bound interface body. */
#pragma once

#include "gcc/fortran_scopes.h"
#include "gcc/rewriting.h"

struct fortran_routine {
    Offload__Routine *record;
    const struct fortran_scope *scope;     /* the directive's */
    const struct fortran_scope *procedure; /* its body or interface body, if this file has one */
    bool nohost;
    const char *twin;
    const struct fortran_scope *twin_host; /* NULL if it has no twin */
};

struct fortran_source {
    struct rewriting rewriting;
    struct fortran_text text;
    unsigned gcc_version;
    const char *external_suffix;    /* what gfortran appends to an external name... */
    const char *underscored_suffix; /* ...and to one that has an underscore */

    bool packs_derived_types;

    const char *probe; /* NULL if no routine is bound */
    struct fortran_scopes scopes;
    VECTOR(struct fortran_routine) routines;
};

/* Check the program's errors after each. */
void fortran_source_rewrite(struct fortran_source *source);
/* Completes the records from the dump of the probe. */
void fortran_source_read_dump(struct fortran_source *source, const char *dump);
