/* The measurements that several parts make. Times are medians, in microseconds. */
#pragma once

#include "bench/clients.h"

/* Whether the input and the vendor's library for it are here. If not, the report says so. */
bool can_time(enum input_id input);
/* The same for ccache and nvcc. */
bool can_time_ccache(void);
/* The first of `count` editions that no cache has seen. */
unsigned new_editions(unsigned count);

/* Leaves editions from 0 on in the way's cache, and the daemon at rest. */
void warm_cache(enum way way, enum input_id input, unsigned editions);
/* Has a client go round those editions for a while, and checks that each run was a hit. */
void run_hits(struct client *client, enum way way, unsigned editions, int duration_ms);
/* Repeats one kernel. With WAY_PLAIN, that is a compile each time. */
double time_repeats(enum way way, enum input_id input);

enum process_use {
    ONE_PROCESS,      /* the calls, in a process that has compiled before */
    PROCESS_FOR_EACH, /* the life of a process that loads the library and compiles once */
};

struct miss_times {
    double accd, plain;
};

/* New kernels, which `way` and the plain compile take turns at, so that both meet the same noise.
 * Under the preload, the two must give the same bytes and log. */
struct miss_times time_misses(enum way way, enum input_id input, enum process_use use);
