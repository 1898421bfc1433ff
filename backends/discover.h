/* Finds compilers. Every place that is tried gets recorded, so a compiler that is later installed
 * in an earlier place takes over. */
#pragma once

#include "base/arena.h"

/* Lists end with NULL, and are in order of preference. */
struct library_search {
    const char *title;
    const char *setting; /* the variable that names the file outright */
    const char *const *prefix_variables;
    const char *const *usual_prefixes;
    const char *const *file_names;
};

/* Returns NULL, or why there is no such library. */
const char *discover_library(struct arena *arena, const struct library_search *search,
                             void **ret_handle);
/* The name under which a library was loaded. */
const char *discover_path(void *library);
/* Loads a library of the same toolkit: from beside `neighbour`, or else wherever the loader finds
 * it. Returns NULL if there is none. */
void *discover_companion(struct arena *arena, void *neighbour, const char *const *file_names);
/* The first of the files in the first folder that has one, or NULL. */
const char *discover_file(struct arena *arena, const string_list *folders,
                          const char *const *names);
/* As a shell would. Returns NULL if there is none. */
const char *discover_program(struct arena *arena, const char *name);
