/* nvJitLink: links PTX or the LTO IR of several sources, and replays intercepted sessions. */
#pragma once

#include "backends/rtc.h"

struct link_input {
    const char *name;
    blob data;
};

/* Loads the one that goes with this NVRTC. Returns NULL, or why it cannot. */
const char *nvjitlink_load_for(struct arena *arena, const struct rtc *nvrtc);
/* Links inputs of one type with the library that has been loaded. */
bool nvjitlink_run(struct build *build, string_list options, int type,
                   const struct link_input *inputs, size_t count, blob *ret);
/* Both, for the LTO IR of a build's sources. */
bool nvjitlink_link(struct build *build, const struct rtc *nvrtc, const struct link_input *parts,
                    size_t count, blob *ret);
