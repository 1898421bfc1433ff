/* Finds the functions in one declaration at namespace scope, and where it ends. */
#pragma once

#include "directives/unit.h"

struct declared_function {
    struct function *function;
    const char *qualifier; /* "a::b::", or "" */
};

struct declaration {
    VECTOR(struct declared_function) functions;
    token_index last;
};

/* Looks no further than the token before `limit`. */
struct declaration declaration_parse(struct unit *unit, const struct scope *scope,
                                     token_index first, token_index limit);

#define BUILTIN_TYPE_WORDS                                                                  \
    "void bool _Bool char short int long float double signed unsigned __signed__ __int128 " \
    "_Complex __complex__"
#define QUALIFIER_WORDS "const __const volatile __volatile__ restrict __restrict __restrict__"
/* What may precede a function's name without being part of its type. */
#define SPECIFIER_WORDS                                                                     \
    "static extern inline __inline __inline__ constexpr consteval _Noreturn __extension__ " \
    "__device__ __host__ __global__ __forceinline__ __noinline__"
