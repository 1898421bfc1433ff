/* Binds GCC's PTX for one GPU.
 *
 * ptxas inlines nothing in code that is yet to be linked, and a call costs more than a tuned
 * routine saves. So the CUDA code is merged into GCC's module, and each thunk is put in place of
 * its calls. */
#pragma once

#include "gcc/table.h"
#include "gcc/thunks.h"

struct splice {
    struct program program; /* for its log and target */
    bool only_checks;       /* the program may never meet this GPU */
    struct ptx_module module;
    const Offload__Record *record;
    struct thunks thunks;
    struct table redirections;
    const char **thunk_bodies;
    const char *cuda_preamble;
    const char *cuda_items;
};

/* Chooses the targets for the program's device, which it may refine, and lists the thunks that they
 * need. Returns false after logging an error. */
bool splice_plan(struct splice *splice, const char *ptx);
/* Takes the PTX of the device sources with their thunks. Returns false after logging an error. */
bool splice_add_cuda(struct splice *splice, const char *ptx);
const char *splice_write(const struct splice *splice);
/* A module with the CUDA code alone, to learn whether that links. */
const char *splice_write_cuda(const struct splice *splice);
