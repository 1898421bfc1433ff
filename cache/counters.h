/* Counters in a mapped file. Counting costs no system call, survives kill -9, and is shared by all
 * daemons that use the cache folder. */
#pragma once

#include <stdatomic.h>

#include "cache/bypasses.h"

/* Names a folder whose counters the preload adds to as well. */
#define COUNTERS_SUMMARY_VARIABLE "ACCD_SUMMARY_FOLDER"
#define COUNTERS_FILE_NAME "counters"

/* X(name, meaning). The order is the file's format: add at the end only. */
#define COUNTERS(X)                                                    \
    X(requests, "Compile requests answered")                           \
    X(hits, "Requests served from the cache")                          \
    X(remote_hits, "Requests served from a remote store")              \
    X(misses, "Requests compiled and stored, or failed in a worker")   \
    X(bypasses, "Requests compiled and not stored")                    \
    X(compiles, "Compiles that a worker finished or failed")           \
    X(shared, "Requests that waited for another's compile")            \
    X(worker_failures, "Crashes, and compiles that reached a limit")   \
    X(evictions, "Entries evicted under the size cap")                 \
    X(damaged, "Entries that failed their checksum")                   \
    X(compile_us, "Time spent compiling")                              \
    X(saved_us, "What the hits had cost to compile")                   \
    X(bypass_clock, "the source expands the date or the time")         \
    X(bypass_side_effect, "the compiler printed or wrote a file")      \
    X(bypass_unstable_input, "an input changed or could not be read")  \
    X(bypass_unrecorded, "accd could not see what the compiler read")  \
    X(bypass_too_large, "the request or its result is too large")      \
    X(bypass_no_store, "the database could not be used")               \
    X(bypass_no_daemon, "the daemon was unreachable or silent")        \
    X(bypass_no_compiler, "the daemon could not load the library")     \
    X(bypass_option, "an option keeps state or writes files")          \
    X(bypass_no_architecture, "hiprtc was given no architecture")      \
    X(bypass_unknown_function, "the program uses an unknown function") \
    X(bypass_unusual_call, "a second compile, or invalid arguments")   \
    X(with_precompiled, "Compiles that used a precompiled header")     \
    X(remote_uploads, "Results published to a remote store")           \
    X(remote_requests, "Operations asked of remote stores")            \
    X(remote_waits, "Misses that waited for another node's compile")   \
    X(remote_failures, "Remote operations that failed or were late")   \
    X(remote_rejected, "Remote objects that were damaged or forged")

enum counter {
#define ENUMERATOR(name, meaning) COUNTER_##name,
    COUNTERS(ENUMERATOR)
#undef ENUMERATOR
        COUNTER_COUNT
};

enum {
    COUNTER_ROOM = 512,
    /* A request ends in one of the counters from `hits` to `bypasses`. */
    FIRST_OUTCOME = COUNTER_hits,
    OUTCOME_COUNT = COUNTER_bypasses - COUNTER_hits + 1,
    LATENCY_STEPS = 8, /* between one power of two and the next */
    LATENCY_BUCKETS = 32 * LATENCY_STEPS,
    DAYS_KEPT = 32,
    SECONDS_PER_DAY = 24 * 60 * 60,
};

struct latencies {
    _Atomic int64_t sum_us;
    _Atomic int64_t buckets[LATENCY_BUCKETS];
};

/* The file. One that is shorter has zeros for the rest. */
struct counters {
    _Atomic int64_t values[COUNTER_ROOM];
    _Atomic int64_t zeroed_at; /* in seconds since 1970, or 0 */
    struct latencies latencies[OUTCOME_COUNT];
    /* A ring. Each cell holds its day's number above its count, so one swap starts a new day. */
    _Atomic uint64_t days[DAYS_KEPT][OUTCOME_COUNT];
    struct bypasses bypasses;
};

/* If `folder` is NULL or the file cannot be had, the counters last as long as this process. */
struct counters *counters_open(const char *folder);
void counters_close(struct counters *counters);
void counters_add(struct counters *counters, enum counter counter, int64_t amount);
uint64_t counters_get(const struct counters *counters, enum counter counter);
const char *counter_name(enum counter counter);
void counters_zero(struct counters *counters);

/* Days are counted from 1970, in UTC. */
uint64_t counters_get_on_day(const struct counters *counters, enum counter outcome, int64_t day);
void counters_add_latency(struct counters *counters, enum counter outcome, int64_t microseconds);
/* The least latency that goes into a bucket, in microseconds. */
uint64_t latency_bucket_start(size_t bucket);
