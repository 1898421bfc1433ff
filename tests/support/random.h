/* Seeded random numbers for property tests, the same on every machine. */
#pragma once

#include <stdlib.h>

#include "base/util.h"

#define PICK(state, array) ((array)[random_below(state, COUNT_OF(array))])

struct random {
    unsigned short words[3];
};

static inline size_t random_below(struct random *state, size_t limit)
{
    return (size_t)nrand48(state->words) % limit;
}
