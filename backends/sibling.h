/* Runs a function in a forked process, since the vendors' libraries compile one source at a time.
 */
#pragma once

#include "base/arena.h"

struct sibling {
    int result_fd;
};

/* The function fills `size` bytes at `ret`, at most PIPE_BUF, which start as zeros. What it prints
 * is dropped. */
struct sibling sibling_start(void (*function)(const void *context, void *ret), const void *context,
                             size_t size);
/* Returns false if the process could not be started or has crashed. */
bool sibling_finish(struct sibling sibling, void *ret, size_t size);
