/* Edits that let a compiler take source written in another's dialect. */
#pragma once

#include "directives/program.h"

/* GPU compilers take only C++. This gives C its own meaning there, where the two differ. */
void dialect_c_for_gpu(struct unit *unit);
/* Removes CUDA's execution spaces, which the host's compiler does not know. */
void dialect_cuda_for_host(struct unit *unit);
/* Makes every function one that the GPU can call, and in C every variable one that it can use. */
void dialect_everything_on_gpu(const struct program *program, struct unit *unit);
