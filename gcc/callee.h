/* Finds the function in the device sources that a binding means. */
#pragma once

#include "gcc/record.h"

struct callee {
    const struct scope *scope; /* the directive's */
    struct unit *unit;         /* where the thunk goes */
    struct function *function; /* if NULL, the compiler picks among all that `expression` names */
    const char *expression;
    const char *type;
    const char *mismatch; /* the reason, should the compiler reject it */
};

/* Returns NULL, or why there is nothing to call. */
const char *callee_find(struct program *program, const Offload__Routine *routine,
                        const Offload__Choice *choice, struct callee *ret);
