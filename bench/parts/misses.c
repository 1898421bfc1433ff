/* New kernels through the preload, with a warm daemon. */
#include "bench/parts/parts.h"
#include "bench/report.h"
#include "bench/timing.h"

/* Where a precompiled header helps, the peer is the plain compile at its best. */
static const struct {
    enum input_id input;
    double goal; /* times faster */
    const char *chart_group;
} helped[] = {{INPUT_CUB, 3, "Miss: CUB, seen before"},
              {INPUT_AMD_BARE, 2, "Miss: hiprtc, no headers"}};

static const enum input_id others[] = {INPUT_BARE, INPUT_ELEMENTWISE, INPUT_MANY_BINDINGS,
                                       INPUT_CUB_NEW_PREFIX};

void measure_misses(struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(helped); i++) {
        if (!can_time(helped[i].input))
            continue;
        const struct miss_times times = time_misses(WAY_PRELOAD, helped[i].input, ONE_PROCESS);
        report_row((struct row){input_title(helped[i].input),
                                times.accd,
                                "plain compile",
                                times.plain,
                                {TIMES_BETTER, helped[i].goal},
                                .chart_group = helped[i].chart_group});
    }
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (!can_time(others[i]))
            continue;
        const struct miss_times times = time_misses(WAY_PRELOAD, others[i], PROCESS_FOR_EACH);
        report_row((struct row){
            arena_printf(arena, "%s: a whole process", input_title(others[i])),
            times.accd,
            "without accd",
            times.plain,
            {TIMES_BETTER, 1},
            .chart_group = others[i] == INPUT_BARE ? "Miss: no headers, whole process" : NULL});
    }
}
