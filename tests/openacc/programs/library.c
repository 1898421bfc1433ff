/* A shared library whose device code uses printf and libm, which makes its link a long one. */
#include <math.h>
#include <stdio.h>

#ifdef UNBOUND
#pragma acc routine seq
#else
#pragma acc routine seq bind("library_cuda")
#endif
static float offset(float x)
{
    return x + 1001.5f;
}

float compute(float x)
{
    float result = 0;
#pragma acc parallel num_gangs(1) vector_length(32) copy(result)
    {
        result = offset(x) + (float)(sin(x - 1.0) * pow(x, x + 1.0) + log(x * 1.0));
        if (x < 0)
            printf("%g is negative\n", x);
    }
    return result;
}
