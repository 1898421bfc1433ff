/* Compiles with a precompiled header if the shelf has one that fits, and otherwise wishes for one.
 */
#pragma once

#include "backends/rtc.h"

/* The program's name when one is made, so that a header that uses the name is noticed. */
#define PRECOMPILED_PROGRAM_NAME "accd-precompiled-prefix.cu"

/* What is known of the one that fits the run, or NULL. */
const Wire__Precompiled *precompiled_find(const struct build *build, const struct rtc_run *run);
/* As rtc_run. Sets the build's `inherited` if it has used one. */
bool precompiled_run(const struct rtc *rtc, struct build *build, struct rtc_run *run);
