#include "directives/listing.h"

static const char *skip_empty_lines(const char *line)
{
    return line + strspn(line, " \n");
}

static bool is_marker(const char *line)
{
    return starts_with_any(line, STRINGS("#line ", "# "));
}

/* One with the flag 1 or 2 enters or leaves a file, and those must pair up. */
static bool only_moves(const char *line)
{
    const char *quote = is_marker(line) ? memrchr(line, '"', strcspn(line, "\n")) : NULL;
    return quote && !starts_with_any(quote, STRINGS("\" 1", "\" 2"));
}

const char *listing_of(const struct lowering *lowering)
{
    struct text all = {.arena = lowering->arena};
    FOR_EACH(source, lowering->sources) {
        if (lowering->sources.count > 1)
            text_printf(&all, "// %s\n", string_literal(lowering->arena, source->name));
        for (const char *gap = source->lowered, *end; *gap; gap = end) {
            const char *line = skip_empty_lines(gap);
            end = strchrnul(line, '\n');
            end += *end == '\n';
            const char *start = is_marker(line) ? line : gap;
            if (*line && !(only_moves(line) && only_moves(skip_empty_lines(end))))
                text_add(&all, start, (size_t)(end - start));
        }
    }
    return text_string(&all);
}
