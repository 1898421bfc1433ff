/* A loaded compiler, and the proof of what it is. */
#pragma once

#include "backends/backend.h"

struct compiler {
    const struct backend *backend;
    const char *temporary_folder;
    Wire__Compiler record;
    const Wire__Manifest *manifest; /* NULL when nothing is to be cached */
    const struct shelf *shelf;      /* NULL when no header is to be precompiled */
    size_t library_count;           /* in this process, once it was ready */
};

/* Loads the compiler and, unless the start message says `once`, identifies it by running a probe
 * compile under the recorder. Check the record's `failure`. */
struct compiler compiler_load(struct arena *arena, const Wire__Start *start);
