/* Strings built in an arena. */
#pragma once

#include <stdarg.h>

#include "base/arena.h"

/* Start one as `{.arena = arena}`. `data` is NUL-terminated once anything has been added. */
struct text {
    struct arena *arena;
    char *data;
    size_t length;
    size_t capacity;
};

/* Returns room for `size` more bytes, to be followed by text_commit. */
char *text_reserve(struct text *text, size_t size);
void text_commit(struct text *text, size_t size);
void text_add(struct text *text, const void *data, size_t size);
void text_puts(struct text *text, const char *string);
/* Two lower-case digits for each byte. */
void text_add_hex(struct text *text, const uint8_t *bytes, size_t count);
void text_vprintf(struct text *text, const char *format, va_list arguments);
PRINTF_LIKE(2) void text_printf(struct text *text, const char *format, ...);
char *text_string(struct text *text);

PRINTF_LIKE(2) char *arena_printf(struct arena *arena, const char *format, ...);
char *string_replace(struct arena *arena, const char *string, const char *from, const char *to);
/* Without surrounding white space. */
char *string_trim(struct arena *arena, const char *string);
/* The same, in lower case. */
char *string_normalize(struct arena *arena, const char *string);
/* Appends the non-empty parts of `string` to `parts`. */
void string_split(struct arena *arena, const char *string, const char *separators,
                  string_list *parts);
char *string_join(struct arena *arena, const string_list *parts, const char *separator);
void string_sort(string_list *strings);
/* `string` as a C string literal, for generated source. */
char *string_literal(struct arena *arena, const char *string);
/* Whether a list of words, separated by single spaces, has the given one. */
bool word_in(const char *words, const char *word, size_t length);
bool is_one_of(const char *string, const char *words);
/* `string` with '?' for every control character but those in `kept`, safe to show on a terminal. */
char *string_inert(struct arena *arena, const char *string, const char *kept);
