/* Trims the folder of a store. It needs no key, and touches only what is named as accd names it. */
#pragma once

#include "base/arena.h"

struct trim_plan {
    uint64_t max_age_ms; /* UINT64_MAX for none, as for the size */
    uint64_t max_size;
    bool is_dry_run;
};

struct trim_totals {
    uint64_t removed, removed_bytes;
    uint64_t kept, kept_bytes;
    uint64_t leftovers;  /* leases and drafts that were removed */
    const char *problem; /* the first thing that could not be done */
};

struct trim_totals trim_folder(struct arena *arena, const char *root, const struct trim_plan *plan);
