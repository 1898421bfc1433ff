/* The latest misses and bypasses, and the entries that have left the cache. Both are short lists
 * that count against the size cap. Functions return a negative errno on failure, and those that
 * write are for use within a transaction. */
#pragma once

#include "cache/recipe.h"

typedef Stored__Finding__Cause cause;
#define CAUSE(name) STORED__FINDING__CAUSE__##name

struct event {
    int64_t at_ns; /* of the latest, if it happened more than once */
    uint64_t count;
    const Stored__Event *record;
};

typedef VECTOR(struct event) event_list;

Stored__Event history_event_of(const struct label *label, uint64_t compile_us);
/* Shortens long texts. */
Stored__Finding *history_finding(struct arena *arena, cause reason, const char *subject,
                                 const char *text);

int history_add_event(struct store *store, int64_t at_ns, blob record);
/* The same, but one that is there already is only counted, so a flood pushes nothing out. */
int history_repeat_event(struct store *store, int64_t at_ns, blob record);
/* Latest first. */
int history_list_events(struct store *store, struct arena *arena, event_list *ret);

/* Before the entry is deleted. */
int history_add_departure(struct store *store, int64_t id, cause reason);
/* 1, or 0 if no entry of this key has left. With `facts`, it must also have had those. */
int history_find_departure(struct store *store, blob key, const struct digest *facts, cause *ret);

/* Keeps the history to a small share of the cap. With 0, it drops all. */
int history_trim(struct store *store, uint64_t max_size);
