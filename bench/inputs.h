/* What the benchmark compiles. Each input is a family of kernels that differ in one constant. */
#pragma once

#include "base/text.h"

enum input_id {
    INPUT_BARE,
    INPUT_ELEMENTWISE,
    INPUT_ELEMENTWISE_ON_NETWORK,
    INPUT_CUB,
    INPUT_CUB_NEW_PREFIX,
    INPUT_CUB_BOUND,
    INPUT_IN_MEMORY,
    INPUT_ONE_BINDING,
    INPUT_MANY_BINDINGS,
    INPUT_AMD_BARE,
    INPUT_AMD_ONE_BINDING,
    INPUT_AMD_MANY_BINDINGS,
    INPUT_SMALL_LINK,
    INPUT_LARGE_LINK,
};

/* Names a folder on a network file system, in which the benchmark may put headers. */
#define NETWORK_FOLDER_VARIABLE "ACCD_BENCH_NETWORK_FOLDER"

/* From this edition on, a kernel draws a warning, so that there is a log to compare. */
enum { FIRST_WARNING_EDITION = 1000000 };

struct input {
    const char *pattern; /* of the source, with @ for the edition */
    const char *file;
    const char *arch;
    string_list options;
    /* In-memory headers, or a link's other modules. */
    string_list part_names;
    string_list parts;
};

const char *input_title(enum input_id id);
bool input_is_for_amd(enum input_id id);
/* Writes the headers that the input needs on disk. Returns NULL, or what this machine lacks. */
const char *input_prepare(enum input_id id);
struct input input_create(struct arena *arena, enum input_id id);
const char *input_source(struct arena *arena, const struct input *input, unsigned edition);
/* Removes the headers that are outside the working folder. */
void inputs_clean_up(void);

const char *cuda_home(void);
/* Appends `pattern` `count` times, with @ replaced by numbers from `first` on. */
void add_numbered(struct text *text, const char *pattern, unsigned first, unsigned count);
