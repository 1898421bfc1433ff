/* All that an entry holds. */
#pragma once

#include "inspect/session.h"

struct contents {
    struct listing listing;
    Wire__Manifest *manifest;
    Wire__Result *result;
    struct recipe recipe; /* with its headers; has no job unless the request is recorded */
};

struct output {
    const char *name;
    blob data;
};

typedef VECTOR(struct output) output_list;

/* Ends the command if the entry is gone or damaged. */
struct contents contents_load(int64_t id);
/* The sources, then the in-memory headers. */
output_list contents_sources(const struct contents *contents);
/* What the compiler gave, the loadable module first. */
output_list contents_binaries(const struct contents *contents);
const char *contents_log(const struct contents *contents);
