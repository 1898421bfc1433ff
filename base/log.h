/* The log of a daemon, on standard error. */
#pragma once

#include "base/arena.h"

#define LOG_STREAM_VARIABLE "JOURNAL_STREAM"

/* What that variable holds if standard error is the journal. */
const char *log_stream_name(struct arena *arena);

/* Whether standard error is systemd's journal, which takes priorities and adds the time itself. */
bool log_is_journal(void);
/* One line, with control characters replaced: file names are the users' text. */
PRINTF_LIKE(1) void log_line(const char *format, ...);
/* The same, at the priority of a warning. */
PRINTF_LIKE(1) void log_problem(const char *format, ...);
