/* What the commands print. Users' text passes through `inert`, `table_add` or `json_text`. */
#pragma once

#include <jansson.h>

#include "base/text.h"

/* Lasts until the command ends. */
extern struct arena lasting;

PRINTF_LIKE(1) char *formatted(const char *format, ...);
/* With '?' for whatever is not printable UTF-8, but for the characters in `kept`. */
const char *inert_but(const char *text, const char *kept);
const char *inert(const char *text);

PRINTF_LIKE(1) void warn_user(const char *format, ...);
/* Exits with 1. */
PRINTF_LIKE(1) _Noreturn void fail(const char *format, ...);

/* The values are the terminal's codes. */
enum style { BOLD = 1, FAINT = 2, RED = 31, GREEN = 32, YELLOW = 33, CYAN = 36 };
/* Unchanged, unless standard output is a terminal that wants colour. */
const char *styled(enum style style, const char *text);
/* A bar on standard error, if that is a terminal. It goes when `done` reaches `total`. */
void progress_show(uint64_t done, uint64_t total);
void progress_hide(void);

const char *number_text(uint64_t number);
/* "1 entry" or "2 entries". */
const char *count_text(uint64_t count, const char *one, const char *many);
const char *bytes_text(uint64_t bytes);
const char *duration_text(uint64_t microseconds);
/* "3 min ago" */
const char *age_text(int64_t at_ns);
const char *percent_text(uint64_t part, uint64_t whole);
/* `instead` if the text is empty. */
const char *text_or(const char *text, const char *instead);

/* Start one with its alignments: 'l' or 'r' for each column. Its first row is the heading. */
struct table {
    const char *alignments;
    string_list cells;
};

void table_add(struct table *table, const char *const *cells);
void table_print(const struct table *table);
/* A line of a label and its value, which must be inert. */
void print_field(const char *label, const char *value);

/* JSON has only valid UTF-8, so other bytes become U+FFFD. */
json_t *json_text(const char *text);
json_t *json_count(uint64_t number);
/* In UTC, as RFC 3339 has it; null for 0. */
json_t *json_time(int64_t at_ns);
/* Takes over the value. */
void json_print(json_t *value);
