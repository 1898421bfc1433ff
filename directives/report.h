/* What each routine and base function came to on the target, and why. */
#pragma once

#include "directives/program.h"

/* A function that a variant or a `bind` clause offers in its place. */
struct candidate {
    const char *name;
    struct place place;
    const char *clause;
    uint64_t score;
    const char *loss; /* "" for the one that is chosen */
};

/* What a routine came to on the target. */
struct lowered_routine {
    const char *name;
    const char *signature;
    struct place place;
    const char *level;
    const char *target; /* "" for its own body */
    const char *clause;
    bool is_left_out;
    VECTOR(struct candidate) candidates;
};

typedef VECTOR(struct lowered_routine) report;

/* Comes after targets_resolve. */
report report_routines(const struct program *program);
