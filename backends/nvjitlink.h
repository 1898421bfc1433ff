/* Links the LTO IR of several sources into one cubin or one piece of PTX. */
#pragma once

#include "backends/rtc.h"

bool nvjitlink_link(struct build *build, const struct rtc *nvrtc,
                    const struct lower_source *sources, const blob *parts, size_t count, blob *ret);
