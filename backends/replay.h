/* Runs an intercepted call just as the program made it, and judges what its result depends on. */
#pragma once

#include "backends/pipeline.h"

/* Check the build's `trouble` afterwards. */
struct pipeline_outcome replay_run(const struct backend *backend, struct build *build,
                                   const Wire__Job *job);
/* As the program gave it, which may be NULL. */
const char *replay_program_name(const struct build *build, const Wire__Job *job);
