/* Clang writes PTX for NVIDIA's OpenCL driver. This makes it PTX for the CUDA driver. */
#pragma once

#include "base/text.h"

/* The kernels that other code calls, which PTX does not allow. */
string_list opencl_ptx_called_kernels(struct arena *arena, const char *ptx);
/* Returns NULL once it has logged what the PTX uses but does not define. */
const char *opencl_ptx_for_cuda(struct text *log, const char *ptx);
