/* Lets GCC's device code call CUDA code.
 *
 * The two pass classes differently, and Fortran passes addresses. So each binding gets a thunk in
 * the CUDA source, which takes the words that GCC passes and calls the target. It is written as a
 * kernel that reads and writes named registers, so that its body can be put in place of a call. */
#pragma once

#include "directives/lower.h"
#include "gcc/ptx.h"
#include "gcc/record.h"

#define THUNK_KERNEL "__accd_thunk_"
#define THUNK_INPUT "accd_in"
#define THUNK_OUTPUT "accd_out"

struct thunk {
    const Offload__Routine *routine;
    const Offload__Choice *choice;
    struct ptx_prototype prototype;
    const char *mismatch; /* the reason, should the compiler reject it */
};

struct thunks {
    struct lowering_extension extension;
    VECTOR(struct thunk) list; /* a kernel's name ends in its index */
};

struct thunks thunks_start(void);
/* The sources have not compiled: logs the bindings that are to blame. */
void thunks_explain_failure(const struct thunks *thunks, struct program *program,
                            const char *compiler_log);
