#include "backends/diagnosis.h"

#include <fnmatch.h>

#include "base/text.h"

bool diagnosis_shows_clock(const char *text, time_t since)
{
    static const char *const formats[] = {"\"%b %e %Y", "\"%H:%M:%S"};
    /* A compiler's own clock may be the coarse one. */
    for (time_t second = since - 1, now = time(NULL); second <= now + 1; second++) {
        for (size_t i = 0; i < COUNT_OF(formats); i++) {
            char shown[32];
            strftime(shown, sizeof shown, formats[i], localtime_r(&second, &(struct tm){0}));
            if (strstr(text, shown))
                return true;
        }
    }
    for (const char *quote = text; (quote = strchr(quote, '"')); quote++) {
        char literal[sizeof "Sat Jan  2 04:44:04 2027"] = "";
        if (memccpy(literal, quote + 1, '\0', sizeof literal - 1) == NULL && literal[13] == ':' &&
            fnmatch("??? ??? [ 0-9][0-9] [0-9][0-9]:[0-9][0-9]:[0-9][0-9] [0-9]???", literal, 0) ==
                0)
            return true;
    }
    return false;
}

const char *diagnosis_find_trouble(struct arena *arena, const char *log)
{
    static const char *const signs[] = {
        "out of memory",
        "memory exhausted",
        "Cannot allocate memory",
        "bad_alloc",
        "No space left",
        "Disk quota exceeded",
        "Too many open files",
        "Input/output error",
        "Resource temporarily unavailable",
        "signal terminated",
        "terminated with signal",
        "due to signal",
        "internal compiler error",
        "File size limit",
        "File too large",
        "cannot execute",
        "unable to execute command",
        "Stale file handle",
    };
    string_list lines = {0};
    string_split(arena, log, "\n", &lines);
    FOR_EACH(line, lines) {
        const bool quotes_source = **line == ' ' || strstr(*line, "#error") ||
                                   strstr(*line, "#warning") || strstr(*line, "static assert");
        for (size_t i = 0; i < COUNT_OF(signs) && !quotes_source; i++)
            if (strcasestr(*line, signs[i]))
                return "the compiler crashed or ran out of a resource";
    }
    return strcasestr(log, "error") || strcasestr(log, "fatal")
               ? NULL
               : "the compiler failed without saying why";
}
