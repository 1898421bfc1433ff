/* Runs an intercepted call just as the program made it, and judges what its result depends on. */
#pragma once

#include "backends/pipeline.h"

/* `program_folder` may be empty. Check the build's `trouble` afterwards. */
struct pipeline_outcome replay_run(const struct backend *backend, struct build *build,
                                   const Wire__Job *job, const char *program_folder);
