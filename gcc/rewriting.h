/* One preprocessed source on its way to GCC, which must not see `bind` or `device_type`. */
#pragma once

#include "gcc/record.h"

struct rewriting {
    struct program program; /* for its log */
    const char *name;
    const char *text;
    struct vendor_set vendors; /* those that this compile offloads to */

    const char *output;  /* NULL if the source has neither clause */
    string_list options; /* for the compiler, to keep it from seeing through bound routines */
    routine_records routines;
};

struct rewriting rewriting_start(struct text *log, const char *name, const char *text,
                                 struct vendor_set vendors);
/* The name of the next anchor. Those of two sources differ if their `identity` does. */
const char *rewriting_anchor(const struct rewriting *rewriting, blob identity);
/* A line that gives the next one its place. `is_ours` silences warnings until the next. */
const char *rewriting_line_marker(struct arena *arena, struct place place, bool is_ours);
/* Whether a `routine` directive's clauses include `bind` or `device_type`. */
bool rewriting_is_needed_for(struct arena *arena, const char *clauses);
/* What GCC gets in their place. */
const char *rewriting_clauses(struct arena *arena, const struct routine_directive *directive,
                              const char *level);
