/* From a Job to its Result: preprocess, apply the directives, compile. */
#pragma once

#include "backends/backend.h"

struct pipeline_outcome {
    Wire__Result result;
    bool expanded_clock; /* __DATE__, __TIME__ or __TIMESTAMP__ */
};

/* The build needs its arena, scratch folder and trace log. Check its `trouble` afterwards. */
struct pipeline_outcome pipeline_run(const struct backend *backend, struct build *build,
                                     const Wire__Job *job);
