#include "server/log.h"

#include <stdio.h>

#include "base/text.h"

static bool wants_requests;

void log_enable_requests(void)
{
    wants_requests = true;
}

bool log_wants_requests(void)
{
    return wants_requests;
}

void log_line(const char *format, ...)
{
    AUTO_ARENA struct arena arena = {0};
    struct text line = {.arena = &arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&line, format, arguments);
    va_end(arguments);

    char when[32];
    const time_t now = time(NULL);
    strftime(when, sizeof when, "%FT%TZ", gmtime_r(&now, &(struct tm){0}));
    fprintf(stderr, "%s accd[%d]: %s\n", when, getpid(), string_inert(&arena, line.data, ""));
}
