/* Messages of a known size. */
#pragma once

#include <errno.h>

#include "base/util.h"

/* False if the other side has gone. */
static inline bool pipe_receive(int fd, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count = TEMP_FAILURE_RETRY(read(fd, (char *)data + done, size - done));
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}
