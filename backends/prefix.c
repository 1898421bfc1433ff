#include "backends/prefix.h"

#include "base/util.h"

/* Stays on the line, unless a comment or a backslash leads to the next. */
static const char *skip_blanks(const char *at)
{
    for (;;) {
        const char *comment_end = starts_with(at, "/*") ? strstr(at + 2, "*/") : NULL;
        if (comment_end)
            at = comment_end + 2;
        else if (starts_with(at, "\\\n") || starts_with(at, "\\\r\n"))
            at = strchr(at, '\n') + 1;
        else if (*at && strchr(" \t\r\f\v", *at))
            at++;
        else
            return at;
    }
}

/* Stops at the line's break, or at the end of the text. */
static const char *skip_line(const char *at)
{
    while (*(at = skip_blanks(at)) && *at != '\n' && !starts_with_any(at, STRINGS("//", "/*")))
        at +=
            *at == '"' ? 1 + strcspn(at + 1, "\"\n") + (at[1 + strcspn(at + 1, "\"\n")] == '"') : 1;
    return starts_with(at, "/*") ? strchr(at, '\0') : strchrnul(at, '\n');
}

size_t prefix_length(const char *source)
{
    size_t length = 0;
    unsigned depth = 0;
    bool has_new_include = false;
    for (const char *at = source;; at++) {
        at = skip_blanks(at);
        if (*at != '#' && *at != '\n' && !starts_with(at, "//"))
            return length;
        const char *word = *at == '#' ? skip_blanks(at + 1) : "";
        if (!*(at = skip_line(at)))
            return length;
        depth += starts_with(word, "if");
        depth -= starts_with(word, "endif") && depth > 0;
        has_new_include |= starts_with(word, "include");
        if (has_new_include && depth == 0) {
            length = (size_t)(at + 1 - source);
            has_new_include = false;
        }
    }
}
