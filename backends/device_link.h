/* libgomp's device link: binds GCC's PTX for one GPU, and links it with nvJitLink. */
#pragma once

#include "backends/pipeline.h"

/* Check the build's `trouble` afterwards. */
struct pipeline_outcome device_link_run(const struct backend *backend, struct build *build,
                                        const Wire__Job *job);
