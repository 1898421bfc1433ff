/* From a Job to its Result: preprocess, apply the directives, compile. */
#pragma once

#include "backends/backend.h"

struct pipeline_outcome {
    Wire__Result result;
    bool expanded_clock; /* __DATE__, __TIME__ or __TIMESTAMP__ */
    /* For a replay. */
    bool has_printed;
    bool is_opaque; /* it could not be preprocessed, so what it expands is unknown */
    bool needs_program_folder;
};

/* The build needs its arena, scratch folder and trace log. Check its `trouble` afterwards. */
struct pipeline_outcome pipeline_run(const struct backend *backend, struct build *build,
                                     const Wire__Job *job);
