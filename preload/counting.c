#include "preload/counting.h"

#include <stdlib.h>

#include "cache/location.h"
#include "client/call.h"

static void count_in(const char *folder, enum counter outcome, enum counter detail, int64_t amount)
{
    struct counters *counters = counters_open(folder);
    counters_add(counters, COUNTER_requests, 1);
    counters_add(counters, outcome, 1);
    if (amount != 0)
        counters_add(counters, detail, amount);
    counters_close(counters);
}

static void count_for_command(enum counter outcome, enum counter detail, int64_t amount)
{
    const char *folder = secure_getenv(COUNTERS_SUMMARY_VARIABLE);
    if (folder)
        count_in(folder, outcome, detail, amount);
}

static const char *find_cache_folder(struct arena *arena, struct call *call)
{
    jmp_buf on_exhausted;
    if (setjmp(on_exhausted))
        return NULL;
    arena->on_exhausted = &on_exhausted;
    const char *folder;
    const bool counts = !call_begin(call, arena) && !call->settings->disable;
    return counts && location_choose(arena, call->settings, &folder) == 0 ? folder : NULL;
}

/* The counters are a file, so this works when the daemon does not. */
void counting_add_bypass(enum counter reason)
{
    AUTO_ARENA struct arena arena = {0};
    struct call call;
    count_in(find_cache_folder(&arena, &call), COUNTER_bypasses, reason, 1);
    count_for_command(COUNTER_bypasses, reason, 1);
}

void counting_add_reply(const Wire__Reply *reply, bool was_used)
{
    if (was_used && reply->origin == WIRE__ORIGIN__HIT)
        count_for_command(COUNTER_hits, COUNTER_saved_us, (int64_t)reply->compile_us);
    else
        count_for_command(was_used && reply->origin == WIRE__ORIGIN__MISS ? COUNTER_misses
                                                                          : COUNTER_bypasses,
                          COUNTER_saved_us, 0);
}
