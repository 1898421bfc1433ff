/* The rows for OpenCL C, which has no run-time library to compare with, and so compares commands.
 */
#pragma once

#include "base/arena.h"

void report_opencl(struct arena *arena);
