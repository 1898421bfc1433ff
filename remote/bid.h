/* One attempt to get a lease, and the wait for whoever has it instead. */
#pragma once

#include "remote/lease.h"

struct bid {
    struct lease_name name;
    void (*on_end)(struct bid *bid);

    enum {
        BID_IDLE,
        BID_LOOKING, /* for a note, which spares the store most claims */
        BID_CLAIMING,
        BID_DOUBTING, /* the claim is taken, but nobody has proved to hold it */
        BID_WAITING,  /* for a live holder */
        /* The ends. */
        BID_WON,
        BID_OVER,   /* the holder is done or dead; `name` is now that of the next generation */
        BID_FUTILE, /* there is no lease to be had, and none to wait for */
    } state;
    bool has_waited;
    bool has_good_note; /* from the latest poll */
    struct errand *claim;
    struct errand *poll;
    uint64_t started_ms;
    uint64_t next_poll_ms;
    uint64_t renewed_ms; /* when the note was last seen to change */
    int64_t written_ns;
};

/* `name` and `on_end` must be set. */
void bid_start(struct bid *bid);
/* To be called every few milliseconds until the end. */
void bid_tick(struct bid *bid);
/* Whether it waits for a live holder, and not for the store. */
bool bid_is_at_ease(const struct bid *bid);
/* Makes it idle. */
void bid_stop(struct bid *bid);
