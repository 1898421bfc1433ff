/* All that `accdctl stats` tells, whichever form it is printed in. */
#pragma once

#include "cache/counters.h"
#include "inspect/session.h"
#include "inspect/users.h"

struct figures {
    const struct session *session;
    const struct counters *counters;
    uint64_t values[COUNTER_COUNT];
    struct store_totals totals;
    uint64_t max_bytes; /* 0 for none */
    kind_list kinds;
    user_list users;
};

const char *figures_meaning(enum counter counter);
bool figures_is_bypass_reason(enum counter counter);
/* How many of this outcome were timed, in buckets below `end`. */
uint64_t figures_count_latencies(const struct figures *figures, enum counter outcome, size_t end);
/* In microseconds, to within 7%. */
uint64_t figures_percentile(const struct figures *figures, enum counter outcome, unsigned percent);
