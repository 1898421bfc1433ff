/* Applies OpenACC and OpenMP directives to preprocessed C and C++: text in, text out. */
#pragma once

#include "base/target.h"
#include "directives/macros.h"
#include "directives/report.h"
#include "directives/routines.h"

struct lower_source {
    const char *name;
    bool is_c;
    struct preprocessed preprocessed; /* with the macros in its pragmas expanded */
    const char *lowered;              /* the output */
};

/* Code of the caller's own, for CUDA sources that serve GCC's device code. */
struct lowering_extension {
    void (*add_code)(struct lowering_extension *extension, struct program *program);
};

struct lowering {
    struct arena *arena;
    struct target target;
    bool is_relocatable;
    VECTOR(struct lower_source) sources;
    VECTOR(struct requested_binding) bindings;
    struct text *log;
    /* Compiles a source for a GPU into anything that shows its kernels' symbols. Returns NULL once
     * it has logged why it cannot. See survey.h. */
    const char *(*compile_survey)(void *context, const struct lower_source *source,
                                  size_t *ret_size);
    void *context;
    struct lowering_extension *extension; /* may be NULL */

    /* The output. */
    report routines;
    string_list own_builtins; /* functions that the host's compiler must not take for its own */
    struct lowering_state *state;
};

/* Returns false if it has logged an error. */
bool lower(struct lowering *lowering);
/* The compiler has rejected the lowered source: logs the bindings that are to blame, if any. */
void lower_explain_failure(struct lowering *lowering, const char *compiler_log);
void lower_release(struct lowering *lowering);
