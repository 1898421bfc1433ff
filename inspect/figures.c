#include "inspect/figures.h"

const char *figures_meaning(enum counter counter)
{
#define MEANING(name, meaning) (meaning),
    static const char *const meanings[] = {COUNTERS(MEANING)};
#undef MEANING
    return meanings[counter];
}

bool figures_is_bypass_reason(enum counter counter)
{
    return starts_with(counter_name(counter), "bypass_");
}

uint64_t figures_count_latencies(const struct figures *figures, enum counter outcome, size_t end)
{
    const struct latencies *latencies = &figures->counters->latencies[outcome - FIRST_OUTCOME];
    uint64_t count = 0;
    for (size_t i = 0; i < end; i++)
        count += (uint64_t)latencies->buckets[i] & ((UINT64_C(1) << 48) - 1);
    return count;
}

uint64_t figures_percentile(const struct figures *figures, enum counter outcome, unsigned percent)
{
    const uint64_t rank =
        (figures_count_latencies(figures, outcome, LATENCY_BUCKETS) * percent + 99) / 100;
    size_t bucket = 0;
    while (bucket + 1 < LATENCY_BUCKETS &&
           figures_count_latencies(figures, outcome, bucket + 1) < rank)
        bucket++;
    return (latency_bucket_start(bucket) + latency_bucket_start(bucket + 1)) / 2;
}
