/* Asks the compiler for the types of functions whose spelling leaves doubt.
 *
 * `Vec<double>` may be `Vec<double, 3>`, and `float[N]` may differ between two sources. A wrong
 * guess could leave a bound routine's own body in use. So the unit is compiled once without its
 * function bodies emptied, and with empty kernels whose mangled names spell those types out. */
#pragma once

#include "directives/program.h"

/* Marks the declarations of a routine's and its target's names, if it takes the compiler to compare
 * them. Returns whether it does. */
bool survey_enlist(const struct program *program, const string_list *names);
/* Turns the unit into its survey. Returns false if it has nothing to ask. */
bool survey_prepare(struct unit *surveyed);
/* Gives the answers in the compiler's output to a fresh scan of the same source. Returns false if
 * any is missing. */
bool survey_read(const struct unit *surveyed, const char *output, size_t size, struct unit *unit);
