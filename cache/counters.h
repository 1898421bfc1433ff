/* Counters in a mapped file. Counting costs no system call, survives kill -9, and is shared by all
 * daemons that use the cache folder. */
#pragma once

#include <stdatomic.h>

#include "base/util.h"

/* Names a folder whose counters the preload adds to as well. */
#define COUNTERS_SUMMARY_VARIABLE "ACCD_SUMMARY_FOLDER"

/* The order is the file's format: add at the end only. */
#define COUNTERS(X)            \
    X(requests)                \
    X(hits)                    \
    X(remote_hits)             \
    X(misses)                  \
    X(bypasses)                \
    X(compiles)                \
    X(shared)                  \
    X(worker_failures)         \
    X(evictions)               \
    X(damaged)                 \
    X(compile_us)              \
    X(saved_us)                \
    X(bypass_clock)            \
    X(bypass_side_effect)      \
    X(bypass_unstable_input)   \
    X(bypass_unrecorded)       \
    X(bypass_too_large)        \
    X(bypass_no_store)         \
    X(bypass_no_daemon)        \
    X(bypass_no_compiler)      \
    X(bypass_option)           \
    X(bypass_no_architecture)  \
    X(bypass_unknown_function) \
    X(bypass_unusual_call)     \
    X(with_precompiled)        \
    X(remote_uploads)          \
    X(remote_requests)         \
    X(remote_waits)            \
    X(remote_failures)         \
    X(remote_rejected)

enum counter {
#define ENUMERATOR(name) COUNTER_##name,
    COUNTERS(ENUMERATOR)
#undef ENUMERATOR
        COUNTER_COUNT
};

struct counters {
    _Atomic int64_t values[COUNTER_COUNT];
};

/* If `folder` is NULL or the file cannot be had, the counters last as long as this process. */
struct counters *counters_open(const char *folder);
void counters_close(struct counters *counters);
void counters_add(struct counters *counters, enum counter counter, int64_t amount);
uint64_t counters_get(const struct counters *counters, enum counter counter);
const char *counter_name(enum counter counter);
