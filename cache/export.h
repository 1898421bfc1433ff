/* Writes entries to a bundle. */
#pragma once

#include "cache/bundle.h"
#include "cache/progress.h"
#include "cache/store.h"

/* The caller fills in the first part. */
struct export
{
    struct bundle bundle;
    bool omits_requests;
    progress_report *progress;

    uint64_t exported, damaged;
};

/* Leaves out those that are gone or damaged. Returns 0 or a negative errno. */
int export_entries(struct store *store, id_list ids, struct export *export);
