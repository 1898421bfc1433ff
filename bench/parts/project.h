/* OpenACC projects for timing builds. Every file calls bound routines, unless UNBOUND is defined.
 */
#pragma once

#include "base/arena.h"

/* Its folder has tuned.cu, and empty folders `plain` and `bound` to build in. */
struct project {
    const char *title;
    const char *folder;
    const char *compiler;
    string_list files; /* in the order in which they compile */
};

typedef VECTOR(struct project) project_list;

project_list projects_create(struct arena *arena);
