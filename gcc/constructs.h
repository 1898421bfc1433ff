/* `device_type` on compute constructs, loops and updates. GCC compiles those once for all devices,
 * so they get the clauses of the GPUs that the build offloads to, and the host runs them that way
 * too. */
#pragma once

#include "gcc/rewriting.h"

/* `directive` is what follows `acc`. Returns it with the chosen clauses, or NULL if it needs no
 * change or an error has been logged. */
const char *constructs_rewrite(struct rewriting *rewriting, struct place place,
                               const char *directive);
