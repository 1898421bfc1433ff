/* Edits that let a compiler take source written in another's dialect. */
#pragma once

#include "directives/program.h"

/* GPU compilers take only C++. This gives C its own meaning there, where the two differ. */
void dialect_c_for_gpu(struct unit *unit);
/* Removes CUDA's execution spaces, which the host's compiler does not know. */
void dialect_cuda_for_host(struct unit *unit);
/* Makes every function one that the GPU can call, and in C every variable one that it can use. */
void dialect_everything_on_gpu(const struct program *program, struct unit *unit);
/* Does that for one variable of C++, which `declare target` has asked for. */
void dialect_place_cxx_variable(const struct program *program, struct unit *unit,
                                struct extent variable);
/* One token of C as dialect_c_for_gpu would spell it. */
const char *dialect_c_word(struct arena *arena, const struct token *word);
