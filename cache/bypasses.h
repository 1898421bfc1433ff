/* The latest bypasses that programs decided on themselves. These reach no daemon or database, so
 * they are noted beside the counters. No writer waits, and a reader skips a half-written note. */
#pragma once

#include <stdatomic.h>

#include "base/util.h"

enum { BYPASSES_KEPT = 32 };

/* The texts are cut short to fit. */
struct bypass {
    uint64_t reason; /* a counter */
    char command[32];
    char name[96];    /* of the vendor's program, or empty */
    char subject[96]; /* such as the option, or empty */
};

struct bypass_note {
    _Atomic uint64_t checksum; /* of `bypass` */
    _Atomic int64_t at_ns;
    _Atomic uint64_t count;
    struct bypass bypass;
};

struct bypasses {
    struct bypass_note notes[BYPASSES_KEPT];
};

/* Counts a repeat in the same note. A new one takes the place of the oldest. */
void bypasses_add(struct bypasses *bypasses, const struct bypass *bypass);
/* Copies a note, unless it is unused or half-written. */
bool bypasses_read(const struct bypass_note *note, struct bypass *ret);
void bypasses_forget(struct bypasses *bypasses);
