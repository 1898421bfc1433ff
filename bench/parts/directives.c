/* The two ways in that apply directives. */
#include "bench/parts/opencl.h"
#include "bench/parts/parts.h"
#include "bench/report.h"
#include "bench/timing.h"

static const struct {
    enum input_id input;
    double miss_goal; /* times the plain compile, for accdctl */
} cases[] = {{INPUT_ONE_BINDING, 2.5},
             {INPUT_MANY_BINDINGS, 1.5},
             {INPUT_CUB_BOUND, 1.5},
             {INPUT_AMD_ONE_BINDING, 2.5},
             {INPUT_AMD_MANY_BINDINGS, 1.5}};

static void report_way(struct arena *arena, enum way way, enum input_id input,
                       struct goal miss_goal)
{
    const char *title = arena_printf(arena, "%s: `%s`", input_title(input),
                                     way == WAY_LIBACCD ? "libaccd" : "accdctl");
    const struct miss_times miss = time_misses(way, input, ONE_PROCESS);
    report_row((struct row){arena_printf(arena, "%s miss", title), miss.accd, "plain compile",
                            miss.plain, miss_goal});
    struct row hit = {arena_printf(arena, "%s hit", title), time_repeats(way, input),
                      "plain compile", miss.plain};
    /* A command is compared with a command. */
    if (way == WAY_ACCDCTL && !input_is_for_amd(input) && can_time_ccache()) {
        hit.peer_name = "ccache around nvcc";
        hit.peer = time_repeats(WAY_CCACHE, input);
    }
    report_row(hit);
}

void measure_directives(struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (!can_time(cases[i].input))
            continue;
        report_way(arena, WAY_LIBACCD, cases[i].input, (struct goal){NO_GOAL});
        report_way(arena, WAY_ACCDCTL, cases[i].input,
                   (struct goal){TIMES_WORSE, cases[i].miss_goal});
    }
    report_opencl(arena);
}
