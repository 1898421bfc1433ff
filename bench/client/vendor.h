/* The one vendor library of a client, found as a program would find it. */
#pragma once

#include "base/text.h"

/* `variable` may name the file. `prefix` starts the name of each function. */
bool vendor_load(const char *variable, const char *name, const char *prefix);
void *vendor_function(const char *name);
void vendor_check(int status, const char *name);

/* Calls a function that returns 0 on success. Each call site looks its function up once, so a
 * process's first run pays for that, as a program's does. */
#define VENDOR_CALL(name, parameters, ...)           \
    do {                                             \
        static __typeof__(int parameters) *function; \
        if (!function)                               \
            function = vendor_function(name);        \
        vendor_check(function(__VA_ARGS__), name);   \
    } while (0)

/* Calls the pair of functions that give an output's size and its bytes. */
#define VENDOR_FETCH(name, handle, text)                                             \
    do {                                                                             \
        size_t size;                                                                 \
        VENDOR_CALL("Get" name "Size", (void *, size_t *), handle, &size);           \
        VENDOR_CALL("Get" name, (void *, char *), handle, text_reserve(text, size)); \
        text_commit(text, size);                                                     \
    } while (0)
