/* Where every intercepted call arrives, whichever way it was caught. */
#pragma once

#include "preload/program.h"

/* The program that a call's first argument names, or NULL. */
struct program *dispatch_find_program(enum role role, const word *words);
/* `real` is the function that the caller would have reached. `program` may be NULL. */
word dispatch(struct library *library, const struct vendor_function *function, real_function *real,
              struct program *program, word *words);
/* For a function that is not in the tables, which may do anything to any program. */
word dispatch_unknown(struct library *library, real_function *real, word *words);
