/* One compile, in the process that is thrown away after it. */
#pragma once

#include "backends/compiler.h"

/* Compiles the build's request, and decides whether its result can be cached. */
Wire__Reply job_run(const struct compiler *compiler, struct build *build);
/* Goes to the request's working folder. Returns 0 or a negative errno. */
int job_enter_folder(const struct build *build);
