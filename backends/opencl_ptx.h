/* Clang writes PTX for NVIDIA's OpenCL driver. This makes it PTX for the CUDA driver. */
#pragma once

#include "base/text.h"

/* Returns NULL once it has logged what the PTX uses but does not define. */
const char *opencl_ptx_for_cuda(struct text *log, const char *ptx);
