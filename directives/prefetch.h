/* OpenACC's cache directive (OpenACC 3.3, section 2.10), as prefetches.
 *
 * It must never change a result. So the compiler checks each subarray without evaluating it, and an
 * address is computed only if that reads nothing but variables and cannot trap. */
#pragma once

#include "directives/program.h"

/* Comes before the unit is adapted to the target's dialect. */
void prefetch_lower(struct program *program, struct unit *unit);
