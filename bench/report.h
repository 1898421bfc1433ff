/* The Markdown that the benchmark prints: for each part a table of figures beside their goals. */
#pragma once

#include "base/text.h"

enum unit { MICROSECONDS, BYTES, COUNT, PER_SECOND };

struct goal {
    enum {
        NO_GOAL,
        TIMES_BETTER,   /* than the peer, at least */
        TIMES_WORSE,    /* than the peer, at most */
        MORE_THAN_PEER, /* at most by this amount */
        AT_MOST,
        AT_LEAST,
    } kind;
    double amount;
};

struct row {
    const char *title;
    double accd;
    const char *peer_name; /* NULL if there is no peer */
    double peer;
    struct goal goal;
    enum unit unit;
    const char *chart_group; /* the heading under which the chart shows it, if it does */
};

typedef VECTOR(struct row) row_list;

void report_start_part(const char *heading);
/* Prints the row at once, and keeps a copy. */
void report_row(struct row row);
/* These come after the part's table. */
void report_skip(const char *what, const char *reason);
void report_end_part(void);
/* How many goals were met. */
void report_summary(void);
const row_list *report_rows(void);

const char *format_amount(struct arena *arena, double amount, enum unit unit);
const char *format_ratio(struct arena *arena, double ratio);
