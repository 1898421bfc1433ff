/* A hit through the preload, beside the plain compile and the other caches. */
#include <err.h>
#include <stdlib.h>

#include "base/files.h"
#include "bench/parts/parts.h"
#include "bench/report.h"
#include "bench/shell.h"
#include "bench/timing.h"

/* Jitify2 is not packaged, so its hit from a file is the one figure that is not measured here. */
enum { JITIFY_HIT_US = 40000 };

enum peer { CUPY, CUDA_CORE, JITIFY, CCACHE, PLAIN };

static const char *const peer_names[] = {[CUPY] = "CuPy's cache (headers unchecked)",
                                         [CUDA_CORE] = "cuda.core's program cache",
                                         [JITIFY] = "Jitify2's file cache (quoted)",
                                         [CCACHE] = "ccache around nvcc",
                                         [PLAIN] = "plain compile"};

/* cuda.core's cache refuses include paths, unless the caller hashes the headers for it. */
static const struct comparison {
    enum input_id input;
    enum peer peer;
    double goal; /* times faster */
} comparisons[] = {
    {INPUT_BARE, CUDA_CORE},
    {INPUT_BARE, CUPY, 2},
    {INPUT_BARE, CCACHE, 100},
    {INPUT_BARE, PLAIN},
    {INPUT_ELEMENTWISE, CUPY},
    {INPUT_ELEMENTWISE, CCACHE, 40},
    {INPUT_ELEMENTWISE, PLAIN},
    {INPUT_CUB, CUPY},
    {INPUT_CUB, CCACHE, 15},
    {INPUT_CUB, PLAIN, 1000},
    {INPUT_IN_MEMORY, JITIFY, 5},
    {INPUT_AMD_BARE, PLAIN},
    {INPUT_ELEMENTWISE_ON_NETWORK, PLAIN},
};

static double time_python_peer(struct arena *arena, enum peer peer, enum input_id id)
{
    const struct input input = input_create(arena, id);
    const char *source = input_source(arena, &input, 0);
    if (file_write("python.cu", source, strlen(source)) < 0)
        errx(EXIT_FAILURE, "cannot write python.cu");
    setenv("OPTIONS", string_join(arena, &input.options, "\n"), 1);
    const char *median =
        command_output(arena, arena_printf(arena, PYTHON_PEERS " %s python.cu %s \"$OPTIONS\"",
                                           peer == CUPY ? "cupy" : "cuda.core", input.arch));
    if (!median)
        report_skip(peer_names[peer], "Python lacks it, or it failed");
    return median ? strtod(median, NULL) : 0;
}

/* 0 if it was skipped. */
static double time_peer(struct arena *arena, enum peer peer, enum input_id input)
{
    switch (peer) {
    case CUPY:
    case CUDA_CORE:
        return time_python_peer(arena, peer, input);
    case JITIFY:
        return JITIFY_HIT_US;
    case CCACHE:
        return can_time_ccache() ? time_repeats(WAY_CCACHE, input) : 0;
    case PLAIN:
        break;
    }
    return time_repeats(WAY_PLAIN, input);
}

void measure_hits(struct arena *arena)
{
    double hit = 0;
    for (const struct comparison *each = comparisons; each < comparisons + COUNT_OF(comparisons);
         each++) {
        if (each == comparisons || each->input != each[-1].input)
            hit = can_time(each->input) ? time_repeats(WAY_PRELOAD, each->input) : 0;
        const double peer = hit > 0 ? time_peer(arena, each->peer, each->input) : 0;
        const char *title = input_title(each->input);
        const bool is_charted = each->peer != JITIFY && each->input != INPUT_ELEMENTWISE_ON_NETWORK;
        if (peer > 0)
            report_row((struct row){title,
                                    hit,
                                    peer_names[each->peer],
                                    peer,
                                    {each->goal > 0 ? TIMES_BETTER : NO_GOAL, each->goal},
                                    .chart_group =
                                        is_charted ? arena_printf(arena, "Hit: %s", title) : NULL});
    }
}
