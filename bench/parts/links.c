/* nvJitLink through the preload. In a miss, one module is new and the others are not. */
#include "bench/parts/parts.h"
#include "bench/report.h"
#include "bench/timing.h"

void measure_links(struct arena *arena)
{
    for (enum input_id input = INPUT_SMALL_LINK; input <= INPUT_LARGE_LINK; input++) {
        if (!can_time(input))
            continue;
        const struct miss_times miss = time_misses(WAY_PRELOAD, input, ONE_PROCESS);
        report_row((struct row){arena_printf(arena, "%s: miss", input_title(input)), miss.accd,
                                "plain link", miss.plain});
        report_row((struct row){arena_printf(arena, "%s: hit", input_title(input)),
                                time_repeats(WAY_PRELOAD, input), "plain link", miss.plain});
    }
}
