#pragma once

#include <openacc.h>
#include <stdio.h>

struct expectation {
    const char *what;
    float bound, unbound;
};

static inline int verdict(const struct expectation *expected, const float *got, int count)
{
    const int is_on_gpu = acc_get_device_type() != acc_device_host;
    int wrong = 0;
    for (int i = 0; i < count; i++) {
        const float wanted = is_on_gpu ? expected[i].bound : expected[i].unbound;
        if (got[i] != wanted)
            wrong += printf("%s gives %g, not %g\n", expected[i].what, got[i], wanted) > 0;
    }
    printf("%d wrong on the %s\n", wrong, is_on_gpu ? "GPU" : "host");
    return 0;
}
