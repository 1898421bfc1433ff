#pragma once

#pragma acc routine seq
float from_other_file(float x);

#define ON_NVIDIA(target) device_type(nvidia) bind(target)
#pragma acc routine seq ON_NVIDIA("header_cuda")
static inline float in_header(float x)
{
    return x + 1001.5f;
}

#pragma acc routine seq ON_NVIDIA("defined_nowhere")
float never_called(float x);

/* Its definition has no bind clause. */
#pragma acc routine seq ON_NVIDIA("declared_cuda")
float bound_where_declared(float x);
