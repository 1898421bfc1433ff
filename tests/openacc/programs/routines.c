#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "routines.h"
#include "shapes.h"
#include "verdict.h"

static int host_calls;

static float note_call(float x)
{
    host_calls += getenv("PATH") != NULL;
    return x;
}

#pragma acc routine seq device_type(nvidia) bind("plain_cuda")
float with_host_only_body(float x)
{
    return note_call(x) + 1002.5f + (float)(sizeof __func__ - sizeof "with_host_only_body");
}

#pragma acc routine seq device_type(sm_80) bind(ampere) device_type(sm_90) bind(hopper) \
    device_type(nvidia) bind(hopper)
static float by_gpu(float x)
{
    return x + 1003.5f;
}

#pragma acc routine seq
static float better(float x)
{
    return x + 2004.5f;
}

#pragma acc routine seq bind(better)
static float helper(float x)
{
    return x + 1004.5f;
}

#pragma acc routine seq bind("in_other_file")
float to_undeclared(float x)
{
    return x + 1005.5f;
}

#pragma acc routine seq bind("__nv_fast_log2f")
float to_library(float x)
{
    return x + 1006.5f;
}

#pragma acc routine(expf) seq bind("expf_cuda")

#pragma acc routine seq bind("host_file_cuda")
float in_host_file(float x);

#pragma acc routine seq nohost bind("only_in_cuda")
float only_in_cuda(float x);

#pragma acc routine seq bind(turn_cuda)
static struct pair turn(struct pair p)
{
    return (struct pair){p.x + 1009.5f, p.y};
}

#pragma acc routine seq bind(grow_cuda)
box grow(signed char step, box b, bool doubles, int64_t offset, const double weights[2])
{
    b.corners[2].y = (float)(step + doubles + offset) + (float)weights[0] + 1010.5f;
    return b;
}

#pragma acc routine seq bind(narrow_cuda)
signed char narrow(unsigned short n)
{
    return (signed char)n;
}

#pragma acc routine vector
static void fill_tuned(float *all, int n)
{
#pragma acc loop vector
    for (int i = 0; i < n; i++)
        all[i] = (float)i + 2011.5f;
}

#pragma acc routine device_type(*) vector bind(fill_tuned)
static void fill(float *all, int n)
{
#pragma acc loop vector
    for (int i = 0; i < n; i++)
        all[i] = (float)i + 1011.5f;
}

#pragma acc routine seq bind(stateful_cuda)
void stateful(float *x)
{
    *x += 1012.5f;
}

int main(int argc, char **argv)
{
    (void)argv;
    static const struct expectation expected[] = {
        {"a header's routine", 2002.5f, 1002.5f},
        {"a body with host-only code", 2003.5f, 1003.5f},
        {"a routine for each GPU", 1, 1004.5f},
        {"a routine of this file", 2005.5f, 1005.5f},
        {"a static routine of the same name", 4010, 2010},
        {"a routine of another file", 2006.5f, 1006.5f},
        {"the device library", 3, 1014.5f},
        {"a math function", 2013.5f, 1},
        {"a routine without a device body", 2008.5f, 1008.5f},
        {"a nohost routine", 2009.5f, 0},
        {"a small struct", 2012.5f, 1010.5f},
        {"a large struct", 2029.5f, 1016.5f},
        {"narrow integers", -2, 2},
        {"a vector routine", 2050.5f, 1050.5f},
        {"a target with a variable and a call", 2014.5f, 1013.5f},
        {"a call through a pointer", 2003.5f, 1003.5f},
        {"a bind on the declaration alone", 2015.5f, 1015.5f},
    };
    enum { COUNT = sizeof expected / sizeof *expected, FILLED = 40 };
    const float x = (float)argc;
    const int is_on_gpu = acc_get_device_type() != acc_device_host;
    float got[COUNT] = {0};
    float filled[FILLED];
#pragma acc parallel num_gangs(1) copyout(filled)
    fill(filled, FILLED);
#pragma acc parallel num_gangs(1) vector_length(32) copy(got) copyin(filled)
    {
        const double weights[2] = {4, 8};
        float (*volatile pointer)(float) = with_host_only_body;
        got[0] = in_header(x);
        got[1] = with_host_only_body(x);
        got[2] = is_on_gpu ? (float)(by_gpu(x) > 3000) : by_gpu(x);
        got[3] = helper(x);
        got[4] = from_other_file(x);
        got[5] = to_undeclared(x);
        got[6] = to_library(8 * x);
        got[7] = expf(x - 1);
        got[8] = in_host_file(x);
        got[9] = is_on_gpu ? only_in_cuda(x) : 0;
        got[10] = turn((struct pair){x, 3}).x;
        got[11] = grow(-1, (box){5, 6, {{0, 0}, {x, 7}, {0, 0}}}, true, 2, weights).corners[2].y;
        got[12] = narrow((unsigned short)(2 * x));
        got[13] = filled[FILLED - 1];
        got[14] = x;
        stateful(&got[14]);
        got[15] = pointer(x);
        got[16] = bound_where_declared(x);
    }
    return verdict(expected, got, COUNT);
}
