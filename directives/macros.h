/* Macros inside pragmas, which preprocessors leave as they are.
 *
 * The #define and #undef lines are replayed in a small probe, with the text of each pragma in its
 * place among them as ordinary code. The target's own preprocessor then expands that. */
#pragma once

#include "base/arena.h"

struct preprocessed {
    const char *text;
    /* The active #define, #undef and directives in order, or NULL if `text` has them all. */
    const char *history;
    /* What the vendor puts before every source. */
    const char *vendor_header;
};

/* Lines that define the macros as they are at the end of a history, or NULL if it is spelt in a way
 * that could hide one. */
const char *macros_restore(struct arena *arena, const char *history);
/* Returns NULL if no pragma can contain a macro. `options` is the text of the compiler's options,
 * which may define more. */
const char *macros_probe(struct arena *arena, const struct preprocessed *source,
                         const char *options);
/* The text with its pragmas expanded, or NULL if the probe's output does not fit it. */
const char *macros_apply(struct arena *arena, const struct preprocessed *source,
                         const char *probe_output);
