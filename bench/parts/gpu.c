/* Hits beside the caches that NVIDIA's own software keeps, which work only with a GPU. */
#include <stdlib.h>

#include "base/files.h"
#include "bench/parts/parts.h"
#include "bench/report.h"
#include "bench/shell.h"
#include "bench/timing.h"

enum { GOAL = 2 };

static const struct comparison {
    enum input_id input;
    enum way way;
    const char *peer;
} comparisons[] = {
    {INPUT_BARE, WAY_VENDOR_CACHE, "NVRTC's cache"},
    {INPUT_ELEMENTWISE, WAY_VENDOR_CACHE, "NVRTC's cache"},
    {INPUT_CUB, WAY_VENDOR_CACHE, "NVRTC's cache"},
    {INPUT_SMALL_LINK, WAY_DRIVER, "the driver's JIT cache"},
    {INPUT_LARGE_LINK, WAY_DRIVER, "the driver's JIT cache"},
};

static const char *list_entries(struct arena *arena)
{
    const char *list = command_output(
        arena, "find \"$CUDA_CACHE_PATH\" -type f ! -name index -printf '%p %s\\n' | sort");
    return list ? list : "";
}

/* These caches have no counters. One that gains entries while it is warmed, and none afterwards,
 * is taken to have hit. */
static double time_warm_peer(struct arena *arena, const struct comparison *comparison,
                             bool *ret_has_hit)
{
    const char *folder = path_absolute(arena, arena_printf(arena, "nvidia-%d", comparison->input));
    folder_create(folder);
    setenv("CUDA_CACHE_PATH", folder, 1);
    warm_cache(comparison->way, comparison->input, 1);
    const char *entries = list_entries(arena);
    const double time = time_repeats(comparison->way, comparison->input);
    *ret_has_hit = *entries && equals(entries, list_entries(arena));
    return time;
}

void measure_gpu(struct arena *arena)
{
    if (!client_can_start(WAY_DRIVER, INPUT_SMALL_LINK)) {
        report_skip("all", "there is no NVIDIA GPU");
        return;
    }
    for (const struct comparison *each = comparisons; each < comparisons + COUNT_OF(comparisons);
         each++) {
        if (!can_time(each->input))
            continue;
        bool has_hit;
        const double peer = time_warm_peer(arena, each, &has_hit);
        const double hit = time_repeats(WAY_PRELOAD, each->input);
        const char *title = input_title(each->input);
        report_row((struct row){title, hit, "no cache", time_repeats(WAY_PLAIN, each->input)});
        report_row((struct row){title,
                                hit,
                                has_hit ? each->peer
                                        : arena_printf(arena, "%s, not seen to hit", each->peer),
                                peer,
                                {has_hit ? TIMES_BETTER : NO_GOAL, GOAL}});
    }
}
