/* Runs a module on this machine's GPU, through the CUDA driver or HIP. */
#pragma once

#include <stddef.h>

/* "nvidia" or "radeon". Skips the test if there is no GPU. */
const char *driver_open(void);
/* Runs `kernel(float *data, int count)` on `count` threads, and copies the data back. */
void driver_run(const void *module, const char *kernel, float *data, size_t floats, int count);
