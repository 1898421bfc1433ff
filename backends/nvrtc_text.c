#include "backends/nvrtc_text.h"

const char *nvrtc_text_escape(struct arena *arena, const char *source)
{
    /* The same byte inside a literal, and harmless in a comment. */
    return strchr(source, '\xff') ? string_replace(arena, source, "\xff", "\\377") : source;
}

static const char *line_end(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return end + (*end == '\n');
}

void nvrtc_text_add_log(struct text *to, const char *log)
{
    for (const char *line = log, *end; *line; line = end) {
        end = line_end(line);
        const char *close = *line == ' ' ? NULL : memmem(line, (size_t)(end - line), "): ", 3);
        const char *open = close ? memrchr(line, '(', (size_t)(close - line)) : NULL;
        const int digits = open ? (int)strspn(open + 1, "0123456789") : 0;
        if (digits > 0 && open + 1 + digits == close) {
            text_printf(to, "%.*s:%.*s", (int)(open - line), line, digits, open + 1);
            line = close + 1;
        }
        text_add(to, line, (size_t)(end - line));
    }
}

bool nvrtc_text_has_errors(const char *log)
{
    for (const char *line = log; *line; line = line_end(line)) {
        const char *words = line + strspn(line, "0123456789");
        if (words > line && starts_with_any(words, STRINGS(" error", " catastrophic error")))
            return true;
    }
    return false;
}

static const char *find_last(const char *text, const char *wanted)
{
    const char *last = NULL;
    for (const char *at = text; (at = strstr(at, wanted)); at++)
        last = at;
    return last;
}

bool nvrtc_text_cut_end(char *preprocessed)
{
    const char *end = find_last(preprocessed, "#pragma nv_hdrstop");
    if (!end)
        end = find_last(preprocessed, "#line 1 \"__nv_name_map\"");
    if (end)
        preprocessed[end - preprocessed] = '\0';
    return end != NULL;
}

static bool is_preprocessor_line(const char *line)
{
    return line[strspn(line, " \t")] == '#';
}

/* Each line of the listing starts with a letter: N for a source line in use, S for one that #if
 * skips, X for the line before it with its macros expanded, and L for a change of file. */
const char *nvrtc_text_history(struct arena *arena, const char *listing)
{
    const char *line = find_last(listing, " \"" NVRTC_HEADER_NAME "\"");
    line = line ? strstr(line, "\nL ") : NULL;
    struct text history = {.arena = arena};
    for (line = line ? line + 1 : listing; *line; line = line_end(line)) {
        const char *next = line_end(line);
        const bool has_pragma = memmem(line, (size_t)(next - line), "_Pragma", strlen("_Pragma"));
        if (*line != 'N' && !(*line == 'X' && has_pragma && !is_preprocessor_line(line + 1)))
            continue;
        const char *text = arena_copy(arena, line + 1, (size_t)(next - line - 1));
        /* The expanded line has the same _Pragma again. */
        if (has_pragma && *line == 'N' && *next == 'X' && !is_preprocessor_line(next + 1))
            text = string_replace(arena, text, "_Pragma", "");
        text_puts(&history, text);
    }
    return text_string(&history);
}
