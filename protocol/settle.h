/* When a file's stamp can be trusted. */
#pragma once

#include "base/util.h"

/* A second write within one tick of a file system's clock leaves the stamp as it was. A local disk
 * that shows fractions of a second ticks within 10 ms; other clocks may take two seconds. */
static inline bool is_settled(int64_t ctime_ns, int64_t now_ns, bool may_be_remote)
{
    const bool is_coarse = may_be_remote || ctime_ns % NS_PER_SECOND == 0;
    return now_ns - ctime_ns > (is_coarse ? 2 * NS_PER_SECOND : 250 * NS_PER_MS);
}
