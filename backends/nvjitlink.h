/* nvJitLink: links the LTO IR of several sources, and replays intercepted sessions. */
#pragma once

#include "backends/rtc.h"

bool nvjitlink_link(struct build *build, const struct rtc *nvrtc,
                    const struct lower_source *sources, const blob *parts, size_t count, blob *ret);
