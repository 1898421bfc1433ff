#include "routines.h"

#pragma acc routine seq bind("static_cuda")
static float helper(float x)
{
    return x + 1006.5f;
}

float from_other_file(float x)
{
    return helper(x) + in_header(x);
}

#pragma acc routine seq
float in_other_file(float x)
{
    return x + 2005.5f;
}
