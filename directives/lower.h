/* Applies OpenACC routine directives to preprocessed C and C++: text in, text out. */
#pragma once

#include "base/target.h"
#include "directives/macros.h"
#include "directives/routines.h"

struct lower_source {
    const char *name;
    bool is_c;
    struct preprocessed preprocessed; /* with the macros in its pragmas expanded */
    const char *lowered;              /* the output */
};

/* What a routine came to on the target. */
struct lowered_routine {
    const char *name;
    const char *signature;
    struct place place;
    const char *level;
    const char *target; /* "" for its own body */
    const char *clause;
    bool is_left_out;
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

    VECTOR(struct lowered_routine) routines; /* the output */
    struct lowering_state *state;
};

/* Returns false if it has logged an error. */
bool lower(struct lowering *lowering);
/* The compiler has rejected the lowered source: logs the bindings that are to blame, if any. */
void lower_explain_failure(struct lowering *lowering, const char *compiler_log);
void lower_release(struct lowering *lowering);
