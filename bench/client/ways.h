/* The ways to turn an input into a module. Any failure ends the client. */
#pragma once

#include "bench/inputs.h"
#include "bench/orders.h"

/* One run. What can be is made ready before the clock starts. */
struct run {
    struct arena *arena;
    enum way way;
    const struct input *input;
    unsigned edition;
    const char *source;
    bool is_compared;
    string_list arguments; /* options, or a command line */
    /* The way's results, if it has them. */
    struct text output;
    struct text log;
};

/* Only `compile` is required. */
struct way_ops {
    /* Once, for the process. False if this machine lacks the tool. */
    bool (*load)(const struct input *input);
    void (*prepare)(struct run *run);
    /* The part that is timed. */
    void (*compile)(struct run *run);
};

extern const struct way_ops rtc_way, nvjitlink_way, driver_way;
extern const struct way_ops libaccd_way, accdctl_way, ccache_way;
