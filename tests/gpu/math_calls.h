/* A portable kernel that calls every function of C99's <math.h>. */
#pragma once

#include "base/arena.h"

enum math_language { MATH_C, MATH_CXX };

struct math_call {
    const char *text;
    bool is_float;
};

typedef VECTOR(struct math_call) math_call_list;

/* In C++ this has the overloads for float, integer and mixed arguments too. */
math_call_list math_calls(enum math_language language);
/* `k(double *rows, int count)` fills row i with the results of the calls for the i-th inputs. */
const char *math_kernel(enum math_language language, const math_call_list *calls);
