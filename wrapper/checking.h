/* Finds at build time what would fail when the program binds its routines to CUDA code. */
#pragma once

#include "gcc/image.h"

/* Has a worker compile the targets for each kind of GPU that the clauses tell apart, and logs what
 * it says. `ptx` is what nvptx_prepare has made. */
void checking_run(struct image *image, const char *ptx);
