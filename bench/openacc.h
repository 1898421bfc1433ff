/* Times accd-cc's builds, and the device link of the programs that it makes. */
#pragma once

#include "base/arena.h"

/* The benchmark starts itself with this and a library, to time one device link. */
#define LOAD_OPTION "--load"

int openacc_load(const char *library);
/* Prints those tables for which this machine has the tools. */
void openacc_report(struct arena *arena);
