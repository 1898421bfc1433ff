/* One compile, in the process that is thrown away after it. */
#pragma once

#include "backends/compiler.h"

/* Compiles the request, and decides whether its result can be cached. */
Wire__Reply job_run(struct arena *arena, const struct compiler *compiler,
                    const struct scratch *scratch, const Wire__Request *request);
