#include "cli/display.h"

#include <inttypes.h>
#include <stdlib.h>
#include <wchar.h>
#include <wctype.h>

#include "cli/output.h"

enum { BAR_WIDTH = 30, BAR_INTERVAL_MS = 100, LABEL_WIDTH = 20, LAST_CODE_POINT = 0x10ffff };

struct arena lasting;
static bool has_bar;

#define FORMATTED(format)                       \
    ({                                          \
        struct text text = {.arena = &lasting}; \
        va_list arguments;                      \
        va_start(arguments, format);            \
        text_vprintf(&text, format, arguments); \
        va_end(arguments);                      \
        text_string(&text);                     \
    })

char *formatted(const char *format, ...)
{
    return FORMATTED(format);
}

/* Returns the length of the first character, which is WEOF for a byte that is not UTF-8. */
static size_t decode(const char *text, wint_t *ret)
{
    wchar_t character;
    const size_t length = mbrtowc(&character, text, strnlen(text, 4), &(mbstate_t){0});
    const bool is_valid = length <= 4 && (wint_t)character <= LAST_CODE_POINT;
    *ret = is_valid ? (wint_t)character : WEOF;
    return is_valid ? length : 1;
}

/* Those that turn the direction of writing could make a name read as another. */
static bool is_printable(wint_t character)
{
    return iswprint(character) && !(character >= 0x202a && character <= 0x202e) &&
           !(character >= 0x2066 && character <= 0x2069);
}

const char *inert_but(const char *text, const char *kept)
{
    char *result = arena_strdup(&lasting, text);
    char *end = result;
    for (size_t length; *text; text += length) {
        wint_t character;
        length = decode(text, &character);
        end = is_printable(character) || strchr(kept, *text) ? mempcpy(end, text, length)
                                                             : mempcpy(end, "?", 1);
    }
    *end = '\0';
    return result;
}

const char *inert(const char *text)
{
    return inert_but(text, "");
}

static void complain(const char *severity, const char *message)
{
    progress_hide();
    fflush(stdout);
    fprintf(stderr, "accd: %s: %s\n", severity, inert(message));
}

void warn_user(const char *format, ...)
{
    complain("warning", FORMATTED(format));
}

void fail(const char *format, ...)
{
    complain("error", FORMATTED(format));
    exit(EXIT_FAILURE);
}

static bool is_capable_terminal(int fd)
{
    const char *type = getenv("TERM");
    return !(type && equals(type, "dumb")) && isatty(fd);
}

const char *styled(enum style style, const char *text)
{
    const char *refusal = getenv("NO_COLOR");
    return *text && !(refusal && *refusal) && is_capable_terminal(STDOUT_FILENO)
               ? formatted("\033[%dm%s\033[0m", style, text)
               : text;
}

void progress_show(uint64_t done, uint64_t total)
{
    static int64_t next_ms;
    if (done >= total)
        progress_hide();
    if (done >= total || monotonic_ms() < next_ms)
        return;
    next_ms = monotonic_ms() + BAR_INTERVAL_MS;
    if (!is_capable_terminal(STDERR_FILENO))
        return;
    char bar[BAR_WIDTH + 1] = "";
    memset(bar, '#', done * BAR_WIDTH / total);
    fprintf(stderr, "\r[%-*s] %3" PRIu64 "%%", BAR_WIDTH, bar, done * 100 / total);
    has_bar = true;
}

void progress_hide(void)
{
    if (has_bar)
        fputs("\r\033[K", stderr);
    has_bar = false;
}

const char *number_text(uint64_t number)
{
    return formatted("%" PRIu64, number);
}

const char *count_text(uint64_t count, const char *one, const char *many)
{
    return formatted("%" PRIu64 " %s", count, count == 1 ? one : many);
}

const char *bytes_text(uint64_t bytes)
{
    return size_text(&lasting, bytes);
}

const char *duration_text(uint64_t microseconds)
{
    static const struct {
        double size;
        const char *name;
    } units[] = {{3600e6, "h"}, {60e6, "min"}, {1e6, "s"}, {1e3, "ms"}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if ((double)microseconds >= units[i].size)
            return formatted("%.1f %s", (double)microseconds / units[i].size, units[i].name);
    return microseconds > 0 ? formatted("%" PRIu64 " us", microseconds) : "0 s";
}

const char *age_text(int64_t at_ns)
{
    static const struct {
        int64_t seconds;
        const char *name;
    } units[] = {{86400, "d"}, {3600, "h"}, {60, "min"}, {1, "s"}};
    const int64_t age = time(NULL) - at_ns / NS_PER_SECOND;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (age >= units[i].seconds)
            return formatted("%" PRId64 " %s ago", age / units[i].seconds, units[i].name);
    return "just now";
}

const char *percent_text(uint64_t part, uint64_t whole)
{
    return formatted("%.1f%%", whole > 0 ? 100.0 * (double)part / (double)whole : 0.0);
}

const char *text_or(const char *text, const char *instead)
{
    return *text ? text : instead;
}

void table_add(struct table *table, const char *const *cells)
{
    for (; *cells; cells++)
        PUSH(&lasting, table->cells, inert(*cells));
}

static int width_of(const char *text)
{
    int width = 0;
    for (wint_t character; *text; width += wcwidth((wchar_t)character))
        text += decode(text, &character);
    return width;
}

void table_print(const struct table *table)
{
    const size_t columns = strlen(table->alignments);
    int *widths = ARENA_NEW(&lasting, int, columns);
    for (size_t i = 0; i < table->cells.count; i++)
        if (width_of(table->cells.items[i]) > widths[i % columns])
            widths[i % columns] = width_of(table->cells.items[i]);
    for (size_t i = 0; i < table->cells.count; i++) {
        const char *cell = table->cells.items[i];
        const bool is_last = i % columns == columns - 1;
        const bool is_right = table->alignments[i % columns] == 'r';
        const int gap = widths[i % columns] - width_of(cell);
        printf("%*s%s%*s%s", is_right ? gap : 0, "", i < columns ? styled(BOLD, cell) : cell,
               is_right || is_last ? 0 : gap, "", is_last ? "\n" : "  ");
    }
}

void print_field(const char *label, const char *value)
{
    printf("%-*s%s\n", LABEL_WIDTH, label, value);
}

json_t *json_text(const char *text)
{
    AUTO_ARENA struct arena arena = {0};
    struct text valid = {.arena = &arena};
    for (size_t length; *text; text += length) {
        wint_t character;
        length = decode(text, &character);
        if (character == WEOF)
            text_puts(&valid, "\uFFFD");
        else
            text_add(&valid, text, length);
    }
    return json_string(text_string(&valid));
}

json_t *json_count(uint64_t number)
{
    return json_integer(number < INT64_MAX ? (json_int_t)number : INT64_MAX);
}

json_t *json_time(int64_t at_ns)
{
    const time_t seconds = at_ns / NS_PER_SECOND;
    struct tm parts;
    char text[32];
    return at_ns != 0 && gmtime_r(&seconds, &parts) && strftime(text, sizeof text, "%FT%TZ", &parts)
               ? json_string(text)
               : json_null();
}

void json_print(json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    json_decref(value);
    putchar('\n');
}
