#include "bench/report.h"

#include <stdio.h>

static struct arena kept;
static row_list rows;
static size_t rows_before_part;
static string_list skips;

const char *format_amount(struct arena *arena, double amount, enum unit unit)
{
    switch (unit) {
    case BYTES:
        return arena_printf(arena, "%.0f MB", amount / 1e6);
    case COUNT:
        return arena_printf(arena, "%.0f", amount);
    case PER_SECOND:
        return arena_printf(arena, "%.0f/s", amount);
    case MICROSECONDS:
        break;
    }
    if (amount < 1e3)
        return arena_printf(arena, "%.0f µs", amount);
    if (amount < 1e6)
        return arena_printf(arena, amount < 1e4 ? "%.1f ms" : "%.0f ms", amount / 1e3);
    return arena_printf(arena, amount < 1e7 ? "%.2f s" : "%.1f s", amount / 1e6);
}

const char *format_ratio(struct arena *arena, double ratio)
{
    return arena_printf(arena, "%.*fx", ratio < 3 ? 2 : ratio < 30 ? 1 : 0, ratio);
}

/* Above 1 when accd is ahead. */
static double advantage(const struct row *row)
{
    return row->unit == PER_SECOND ? row->accd / row->peer : row->peer / row->accd;
}

static bool is_met(const struct row *row)
{
    switch (row->goal.kind) {
    case TIMES_BETTER:
        return advantage(row) >= row->goal.amount;
    case TIMES_WORSE:
        return advantage(row) * row->goal.amount >= 1;
    case MORE_THAN_PEER:
        return row->accd - row->peer <= row->goal.amount;
    case AT_MOST:
        return row->accd <= row->goal.amount;
    case AT_LEAST:
        return row->accd >= row->goal.amount;
    case NO_GOAL:
        break;
    }
    return false;
}

static const char *describe_goal(const struct row *row)
{
    const char *amount = format_amount(&kept, row->goal.amount, row->unit);
    switch (row->goal.kind) {
    case TIMES_BETTER:
        return arena_printf(&kept, "≥ %gx", row->goal.amount);
    case TIMES_WORSE:
        return arena_printf(&kept, "≤ %g times the peer", row->goal.amount);
    case MORE_THAN_PEER:
        return arena_printf(&kept, "≤ %s more", amount);
    case AT_MOST:
        return arena_printf(&kept, "≤ %s", amount);
    case AT_LEAST:
        return arena_printf(&kept, "≥ %s", amount);
    case NO_GOAL:
        break;
    }
    return "";
}

void report_start_part(const char *heading)
{
    printf("\n### %s\n", heading);
    rows_before_part = rows.count;
    skips.count = 0;
}

void report_row(struct row row)
{
    const struct row *above = rows.count > rows_before_part ? &rows.items[rows.count - 1] : NULL;
    if (!above)
        puts("\n| case | accd | peer | peer's figure | ratio | goal | met |\n"
             "|---|--:|---|--:|--:|---|---|");
    /* A figure with several peers stands once. */
    if (above && equals(above->title, row.title))
        printf("| | |");
    else
        printf("| %s | %s |", row.title, format_amount(&kept, row.accd, row.unit));
    if (row.peer_name)
        printf(" %s | %s | %s |", row.peer_name, format_amount(&kept, row.peer, row.unit),
               format_ratio(&kept, advantage(&row)));
    else
        printf(" | | |");
    printf(" %s | %s |\n", describe_goal(&row),
           row.goal.kind == NO_GOAL ? ""
           : is_met(&row)           ? "yes"
                                    : "**no**");
    row.title = arena_strdup(&kept, row.title);
    PUSH(&kept, rows, row);
}

void report_skip(const char *what, const char *reason)
{
    const char *line = arena_printf(&kept, "- Skipped %s: %s.", what, reason);
    FOR_EACH(earlier, skips)
        if (equals(*earlier, line))
            return;
    PUSH(&kept, skips, line);
}

void report_end_part(void)
{
    if (skips.count > 0)
        printf("\n%s\n", string_join(&kept, &skips, "\n"));
}

void report_summary(void)
{
    unsigned goals = 0;
    unsigned met = 0;
    FOR_EACH(row, rows) {
        goals += row->goal.kind != NO_GOAL;
        met += is_met(row);
    }
    if (goals > 0)
        printf("\nGoals met: %u of the %u that were measured.\n", met, goals);
}

const row_list *report_rows(void)
{
    return &rows;
}
