/* Reads OpenMP's declarative directives. This comes before a unit is scanned, since a `begin
 * declare variant` block for another target may hold anything. */
#pragma once

#include "directives/program.h"
#include "directives/selectors.h"

enum openmp_kind {
    OPENMP_OTHER,
    OPENMP_VARIANT,
    OPENMP_BEGIN_VARIANT,
    OPENMP_END_VARIANT,
    OPENMP_TARGET, /* with a list of names */
    OPENMP_BEGIN_TARGET,
    OPENMP_END_TARGET,
};

/* A selector, and what it came to on the target. */
struct match {
    struct selector selector;
    const char *mismatch; /* NULL if it holds */
    bool is_for_other_device;
    const char *file; /* of the directive */
};

/* A function that a block which was left out seems to define. */
struct skipped_function {
    const char *name;
    const char *path; /* of its namespace, from the block's */
    const char *parameters;
    const char *written_parameters;
    struct place place;
    const struct match *match;
};

struct openmp_directive {
    enum openmp_kind kind;
    const char *start; /* of its pragma, in the unit's text */
    struct line *line; /* set by openmp_place */
    struct place place;
    struct openmp_directive *end; /* of a block */

    struct match match;
    const char *variant;
    const char *base; /* NULL unless it is named */
    VECTOR(struct skipped_function) skipped;

    string_list names;        /* of `declare target` */
    bool excludes_the_target; /* its device_type clause does */
};

/* Tells a directive by the text of its pragma, and gives the text of its clauses. */
enum openmp_kind openmp_classify(struct arena *arena, const char *pragma, const char **ret_clauses);
/* Fills in the unit's `openmp`, and blanks the blocks that do not match out of its text. Returns
 * false after logging an error. */
bool openmp_read(struct program *program, struct unit *unit);
/* Takes the directives out of the scanned unit, and applies `declare target`. */
void openmp_place(struct program *program, struct unit *unit);
