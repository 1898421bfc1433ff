/* What the client and the worker agree on about OpenCL C. */
#pragma once

#include <strings.h>

#include "base/util.h"

/* In a Toolchain's environment. Each output needs other libraries, and so is a compiler of its own.
 */
#define OPENCL_OUTPUT_VARIABLE "ACCD_OPENCL_OUTPUT"
#define OPENCL_OUTPUT_CUBIN "cubin"
#define OPENCL_OUTPUT_PTX "ptx"
#define OPENCL_OUTPUT_AMD "amd"

static inline bool opencl_is_source(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return suffix && strcasecmp(suffix, ".cl") == 0;
}
