/* The daemon's log, on standard error. */
#pragma once

#include "base/util.h"

void log_enable_requests(void);
bool log_wants_requests(void);
/* One line, with control characters replaced: file names are the users' text. */
PRINTF_LIKE(1) void log_line(const char *format, ...);
