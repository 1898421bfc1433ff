/* When a file's stamp can be trusted. */
#pragma once

#include "base/util.h"

/* A second write within one tick of a file system's clock leaves the stamp as it was. The coarsest
 * clocks in use tick every two seconds. */
static inline bool is_settled(int64_t ctime_ns, int64_t now_ns)
{
    return now_ns - ctime_ns > 2 * NS_PER_SECOND;
}
