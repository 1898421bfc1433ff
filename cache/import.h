/* Reads a bundle into the cache. */
#pragma once

#include "cache/bundle.h"
#include "cache/progress.h"
#include "cache/store.h"

/* The caller fills in the first part. */
struct import {
    struct bundle bundle;
    uint64_t max_size;
    bool only_checks;
    progress_report *progress;

    const char *problem; /* with the bundle */
    uint64_t entries;    /* in the bundle */
    uint64_t imported, present, too_large, evicted;
};

/* Reads all of the bundle before it stores anything. Returns 0, -EBADMSG with a `problem`, or
 * another negative errno from the store. */
int import_bundle(struct store *store, struct import *import);
