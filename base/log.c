#include "base/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <syslog.h>

#include "base/text.h"

const char *log_stream_name(struct arena *arena)
{
    struct stat status = {0};
    fstat(STDERR_FILENO, &status);
    return arena_printf(arena, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

bool log_is_journal(void)
{
    AUTO_ARENA struct arena arena = {0};
    const char *stream = getenv(LOG_STREAM_VARIABLE);
    return stream && equals(stream, log_stream_name(&arena));
}

static void log_at(int priority, const char *format, va_list arguments)
{
    AUTO_ARENA struct arena arena = {0};
    struct text line = {.arena = &arena};
    text_vprintf(&line, format, arguments);
    const char *inert = string_inert(&arena, line.data, "");
    char when[32];
    const time_t now = time(NULL);
    strftime(when, sizeof when, "%FT%TZ", gmtime_r(&now, &(struct tm){0}));
    if (log_is_journal())
        fprintf(stderr, "<%d>%s\n", priority, inert);
    else
        fprintf(stderr, "%s accd[%d]: %s\n", when, getpid(), inert);
}

void log_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_at(LOG_INFO, format, arguments);
    va_end(arguments);
}

void log_problem(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_at(LOG_WARNING, format, arguments);
    va_end(arguments);
}
