/* The vendors' libraries in this process. There may be several of each kind. */
#pragma once

#include <limits.h>
#include <stdatomic.h>

#include "cache/counters.h"
#include "protocol/stamps.h"
#include "protocol/vendor_api.h"

/* Every function of these libraries takes at most this many integers or pointers, and returns an
 * int or a pointer. */
enum { WORD_COUNT = 8 };
typedef uintptr_t word;
typedef word real_function(word, word, word, word, word, word, word, word);

/* No counter: accd can serve the call. */
#define NO_OBSTACLE COUNTER_COUNT

struct library {
    const struct vendor_api *api;
    uintptr_t base;
    uintptr_t first_start;
    void *handle;
    real_function *functions[VENDOR_FUNCTION_LIMIT]; /* in the order of the API's table */

    /* Why all its calls must run in place from now on. */
    _Atomic enum counter obstacle;
    _Atomic unsigned long long checked_generation;
    struct library_files *_Atomic files;
    struct library *next;
};

struct library_files {
    char path[PATH_MAX];
    char companion[PATH_MAX]; /* the library that it loads in turn, or "" */
    Wire__Stamp stamp;
};

/* What a symbol's name says. `function` is NULL if it is not in the API's table. */
struct meaning {
    const struct vendor_api *api;
    const struct vendor_function *function;
    bool is_unrelated;
};

/* The API is NULL if the name is not one of the vendors'. */
struct meaning library_meaning_of(const char *symbol);
/* The library that has this function, now pinned; NULL if it is some other object. */
struct library *library_at(const struct vendor_api *api, const void *function);
/* The first function with this role, which the library has. */
real_function *library_function(const struct library *library, enum role role);

/* Why the library's calls cannot be served, or NO_OBSTACLE. */
enum counter library_obstacle(struct library *library);
/* NULL if the library's file is no longer the one that this process has mapped. */
const struct library_files *library_files(struct library *library);

#define CALL(function, ...) call_with(function, (const word[WORD_COUNT]){__VA_ARGS__})

static inline word call_with(real_function *function, const word *words)
{
    return function(words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7]);
}

static inline void *as_pointer(word value)
{
    return (void *)value; /* NOLINT(performance-no-int-to-ptr) */
}
