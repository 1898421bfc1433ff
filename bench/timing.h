/* Ways to compile one input, and how long they take. Times are in microseconds. */
#pragma once

#include "bench/inputs.h"

/* One way to compile `input`. `edition` changes the source, so that a new one is a miss. */
typedef void compile_function(const struct input *input, unsigned edition);

void compile_in_place(const struct input *input, unsigned edition);
void compile_in_new_process(const struct input *input, unsigned edition);
void compile_with_libaccd(const struct input *input, unsigned edition);
void compile_with_accdctl(const struct input *input, unsigned edition);
void compile_with_ccache(const struct input *input, unsigned edition);

/* Medians over about a second, and at least five runs, after runs that warm every cache. */
double time_repeats(compile_function *compile, const struct input *input);
double time_misses(compile_function *compile, const struct input *input);

struct preloaded_times {
    double hit, miss;
};

/* compile_in_place, in a process that has the preload. */
struct preloaded_times time_preloaded(const struct input *input);
/* What the preload adds to the life of a process that does nothing. */
double time_preload_start(void);

bool command_succeeds(const char *command);
double median_us(int64_t *times_ns, size_t count);
/* For the tables. Both are empty if the first time is 0. */
const char *duration(struct arena *arena, double us);
const char *ratio(struct arena *arena, double a, double b);
