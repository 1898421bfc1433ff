#include "bench/samples.h"

#include <stdlib.h>

static int compare_times(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

double percentile_us(int64_t *times_ns, size_t count, unsigned percent)
{
    qsort(times_ns, count, sizeof *times_ns, compare_times);
    const int64_t time = times_ns[count * percent / 100];
    return (double)time / NS_PER_US;
}

double median_us(int64_t *times_ns, size_t count)
{
    return percentile_us(times_ns, count, 50);
}
