/* Makes pow(x, 2) a multiplication, which neither vendor's compiler does for every type.
 *
 * The test of the exponent goes beneath the vendor's own overloads of pow, so no name in the source
 * changes its meaning. It folds away wherever the exponent is a constant. */
#pragma once

#include "backends/rtc.h"

/* Both leave a run alone whose text has no pow. */
void squares_add_for_nvrtc(const struct build *build, struct rtc_run *run);
void squares_add_for_hiprtc(struct arena *arena, struct rtc_run *run);
