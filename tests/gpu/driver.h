/* Runs a module on this machine's GPU, through the CUDA driver or HIP. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* "nvidia" or "radeon". Skips the test if there is no GPU. */
const char *driver_open(void);

struct launch {
    const char *kernel;
    unsigned grid[3];
    unsigned block[3];
    int count;
    /* If set, a third argument is an offset into this much dynamic shared memory: half of it. */
    unsigned shared_size;
};

/* Runs `kernel(T *data, int count)`, and copies the data back. False if the kernel fails. */
bool driver_try_launch(const void *module, struct launch launch, void *data, size_t size);
/* The same, for one that must not. */
void driver_launch(const void *module, struct launch launch, void *data, size_t size);
/* Runs `kernel(float *data, int count)` in one block of `count` threads. */
void driver_run(const void *module, const char *kernel, float *data, size_t floats, int count);
