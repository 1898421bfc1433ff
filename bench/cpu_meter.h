/* The CPU time of the processes that the benchmark starts, and of all that they start in turn. */
#pragma once

#include "base/util.h"

struct cpu_meter {
    int counter; /* negative where only the whole machine can be measured */
    double start_us;
};

struct cpu_meter cpu_meter_start(void);
/* Microseconds. */
double cpu_meter_stop(struct cpu_meter *meter);
