/* What the soak compiles: kernels whose code depends on VALUE, which a nested header defines. */
#pragma once

#include "base/text.h"
#include "tests/support/random.h"

enum { WAY_COUNT = 5, KERNEL_LIMIT = 24, VALUE_COUNT = 3 };

/* A way in, with a compiler. */
struct way {
    const char *name;
    const char *arch;     /* for the preload, as an option */
    const char *variable; /* names the library to call; NULL for libaccd */
    const char *prefix;   /* of its functions */
    const char *code;     /* its getter of a module */
    bool has_steady_log;
    unsigned kernel_limit;
};

extern const struct way ways[WAY_COUNT];

struct input {
    unsigned way;
    unsigned kernel;
};

/* A few kernels are asked for most of the time, so that the others are evicted between their uses.
 * A short run has fewer. */
struct input input_pick(struct random *random, unsigned long requests);
const char *input_source(struct arena *arena, struct input input);

/* The headers below one working folder. */
struct headers {
    const char *folder;
    unsigned late_value;
    bool is_shadowed;
    unsigned value; /* what a compile sees */
};

enum edit { EDIT_IN_PLACE, EDIT_BY_RENAME, EDIT_SHADOW, EDIT_UNSHADOW, EDIT_COUNT };

struct headers headers_create(const char *folder);
/* Each takes effect at one moment, so a compile that overlaps it sees the old value or the new. */
void headers_edit(struct headers *headers, enum edit edit, unsigned value);
