/* The times of single runs. They are gathered in nanoseconds, and summed up in microseconds. */
#pragma once

#include "base/arena.h"

typedef VECTOR(int64_t) sample_list;

/* These sort the times. */
double percentile_us(int64_t *times_ns, size_t count, unsigned percent);
double median_us(int64_t *times_ns, size_t count);
