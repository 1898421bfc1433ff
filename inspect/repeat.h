/* Makes an entry's recorded request again. It changes the working folder, since a reply is checked
 * against this process's files. */
#pragma once

#include "cache/store.h"

enum repeat_outcome { REPEAT_COMPILED, REPEAT_CACHED, REPEAT_FETCHED, REPEAT_FAILED };

struct repetition {
    enum repeat_outcome outcome;
    const char *problem; /* if it failed */
};

/* With `uses_own_compilers`, or where the recorded compiler is gone, the compiler and its variables
 * are those that this process would find. `empty_folder` stands in for a folder that is gone. */
struct repetition repeat_request(struct store *store, struct arena *arena, int64_t id,
                                 bool uses_own_compilers, const char *empty_folder);
