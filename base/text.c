#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

char *text_reserve(struct text *text, size_t size)
{
    const size_t needed = text->length + size + 1;
    if (needed > text->capacity) {
        const size_t grown = needed > text->capacity * 2 ? needed + 32 : text->capacity * 2;
        text->data = arena_grow(text->arena, text->data, text->capacity, grown);
        text->capacity = grown;
    }
    return text->data + text->length;
}

void text_commit(struct text *text, size_t size)
{
    text->length += size;
    text->data[text->length] = '\0';
}

void text_add(struct text *text, const void *data, size_t size)
{
    char *room = text_reserve(text, size);
    if (size > 0)
        memcpy(room, data, size);
    text_commit(text, size);
}

void text_puts(struct text *text, const char *string)
{
    text_add(text, string, strlen(string));
}

void text_vprintf(struct text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const int measured = vsnprintf(NULL, 0, format, again);
    va_end(again);
    const size_t size = measured > 0 ? (size_t)measured : 0;
    vsnprintf(text_reserve(text, size), size + 1, format, arguments);
    text_commit(text, size);
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

void text_add_hex(struct text *text, const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        text_printf(text, "%02x", bytes[i]);
}

char *text_string(struct text *text)
{
    text_add(text, "", 0);
    return text->data;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    struct text text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    return text.data;
}

char *string_replace(struct arena *arena, const char *string, const char *from, const char *to)
{
    struct text result = {.arena = arena};
    for (const char *found; (found = strstr(string, from)); string = found + strlen(from)) {
        text_add(&result, string, (size_t)(found - string));
        text_puts(&result, to);
    }
    text_puts(&result, string);
    return result.data;
}

char *string_trim(struct arena *arena, const char *string)
{
    while (isspace((unsigned char)*string))
        string++;
    size_t length = strlen(string);
    while (length > 0 && isspace((unsigned char)string[length - 1]))
        length--;
    return arena_copy(arena, string, length);
}

char *string_normalize(struct arena *arena, const char *string)
{
    char *result = string_trim(arena, string);
    /* Not tolower: the calling program's locale may be Turkish. */
    for (char *c = result; *c; c++)
        if (*c >= 'A' && *c <= 'Z')
            *c += 'a' - 'A';
    return result;
}

void string_split(struct arena *arena, const char *string, const char *separators,
                  string_list *parts)
{
    char *rest = NULL;
    for (const char *part = strtok_r(arena_strdup(arena, string), separators, &rest); part;
         part = strtok_r(NULL, separators, &rest))
        PUSH(arena, *parts, part);
}

char *string_join(struct arena *arena, const string_list *parts, const char *separator)
{
    struct text joined = {.arena = arena};
    FOR_EACH(part, *parts) {
        text_puts(&joined, part > parts->items ? separator : "");
        text_puts(&joined, *part);
    }
    return text_string(&joined);
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void string_sort(string_list *strings)
{
    if (strings->count > 1)
        qsort(strings->items, strings->count, sizeof *strings->items, compare_strings);
}

char *string_literal(struct arena *arena, const char *string)
{
    struct text literal = {.arena = arena};
    text_puts(&literal, "\"");
    for (const char *c = string; *c; c++) {
        if (*c == '"' || *c == '\\')
            text_printf(&literal, "\\%c", *c);
        else if ((unsigned char)*c < ' ')
            text_printf(&literal, "\\%03o", (unsigned)*c);
        else
            text_add(&literal, c, 1);
    }
    text_puts(&literal, "\"");
    return literal.data;
}

bool word_in(const char *words, const char *word, size_t length)
{
    if (length == 0)
        return false;
    for (const char *at = words; (at = strchr(at, *word)); at++)
        if ((at == words || at[-1] == ' ') && strncmp(at, word, length) == 0 &&
            (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}

bool is_one_of(const char *string, const char *words)
{
    return word_in(words, string, strlen(string));
}

char *string_inert(struct arena *arena, const char *string, const char *kept)
{
    char *inert = arena_strdup(arena, string);
    for (unsigned char *c = (unsigned char *)inert; *c; c++) {
        if ((*c < ' ' || *c == 0x7f) && !strchr(kept, *c))
            *c = '?';
        else if (c[0] == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0) /* U+0080 to U+009F */
            c[0] = c[1] = '?';
    }
    return inert;
}
