#include "preload/counting.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "cache/location.h"
#include "client/call.h"

static void count(struct counters *counters, enum counter outcome, enum counter detail,
                  int64_t amount)
{
    counters_add(counters, COUNTER_requests, 1);
    counters_add(counters, outcome, 1);
    if (amount != 0)
        counters_add(counters, detail, amount);
}

static void count_for_command(enum counter outcome, enum counter detail, int64_t amount)
{
    const char *folder = secure_getenv(COUNTERS_SUMMARY_VARIABLE);
    if (!folder)
        return;
    struct counters *counters = counters_open(folder);
    count(counters, outcome, detail, amount);
    counters_close(counters);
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
void counting_add_named_bypass(enum counter reason, const char *name, const char *subject)
{
    struct bypass bypass = {reason};
    snprintf(bypass.command, sizeof bypass.command, "%s", program_invocation_short_name);
    snprintf(bypass.name, sizeof bypass.name, "%s", name);
    snprintf(bypass.subject, sizeof bypass.subject, "%s", subject);
    AUTO_ARENA struct arena arena = {0};
    struct call call;
    struct counters *counters = counters_open(find_cache_folder(&arena, &call));
    count(counters, COUNTER_bypasses, reason, 1);
    bypasses_add(&counters->bypasses, &bypass);
    counters_close(counters);
    count_for_command(COUNTER_bypasses, reason, 1);
}

void counting_add_bypass(enum counter reason)
{
    counting_add_named_bypass(reason, "", "");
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
