/* Times accd-cc's builds, and the device link of the programs that it makes. */
#pragma once

/* The benchmark starts itself with this and a library, to time one device link. */
#define LOAD_OPTION "--load"

int openacc_load(const char *library);
