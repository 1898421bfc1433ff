/* What the benchmark compiles. */
#pragma once

#include "base/text.h"

/* Makes the benchmark compile one file with the vendor's library, and exit. */
#define IN_PLACE_OPTION "--in-place"
/* The same, but it times hits and misses under the preload, and writes them to this file. */
#define PRELOADED_OPTION "--preloaded"
#define PRELOADED_TIMES "preloaded-times"

struct input {
    const char *title;
    const char *arch;
    const char *file;
    const char *text;
    size_t size;
    string_list options;
};

typedef VECTOR(struct input) input_list;

/* Writes the sources into the working folder. `cuda_home` may be NULL. */
input_list inputs_create(struct arena *arena, const char *cuda_home);
/* Edition 0 has the input's own options, and any other adds a macro. */
string_list input_options(struct arena *arena, const struct input *input, unsigned edition);
