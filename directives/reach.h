/* Which functions are needed on the target. The call graph is by name alone, and errs towards
 * keeping a function. */
#pragma once

#include "directives/program.h"

/* Drops what is not compiled for the target. On a GPU that is `main`, and helpers that only it or
 * the bodies of bound routines use. On the host it is kernels, `nohost` routines, and their
 * helpers. */
void reach_prune(struct program *program);
/* Finds the functions that device code calls, which are implicitly `routine seq`. */
void reach_mark_device_code(struct program *program);
bool reach_is_implicit_routine(const struct program *program, const struct function *function);
