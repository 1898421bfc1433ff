/* What `accdctl compile` says about a result. */
#pragma once

#include "base/arena.h"
#include "client/accd.h"

/* One line for each routine, and one for where the result came from. */
const char *compile_report_summary(struct arena *arena, const accd_result *result);
/* Each routine with its candidates, safe to show on a terminal. Empty after a failure. */
const char *compile_report_explain(struct arena *arena, const accd_result *result);
const char *compile_report_json(struct arena *arena, const accd_result *result);
