/* The grammar of OpenACC directives. Parsers return NULL, or what is wrong. */
#pragma once

#include "base/arena.h"

/* In rising order: code at one level may call routines at that level or a lower one. */
enum level {
    LEVEL_NONE,
    LEVEL_SEQ,
    LEVEL_VECTOR,
    LEVEL_WORKER,
    LEVEL_GANG,
    LEVEL_GANG_DIM_2,
    LEVEL_GANG_DIM_3,
};

struct bind {
    const char *name; /* NULL if there is no such clause */
    bool is_symbol;
};

/* The clauses after one device_type, or those before the first. */
struct clause_group {
    string_list device_types; /* in lower case */
    enum level level;
    struct bind bind;
};

struct routine_directive {
    const char *name; /* NULL if it applies to the next function */
    bool nohost;
    VECTOR(struct clause_group) groups; /* the defaults come first */
};

/* `text` is what follows `acc routine`. */
const char *clauses_parse_routine(struct arena *arena, const char *text,
                                  struct routine_directive *ret);
/* A binding from a request, as the directive that would say the same, but with no level. */
const char *clauses_parse_binding(struct arena *arena, const char *routine, const char *target,
                                  const char *device_types, struct routine_directive *ret);
/* `text` is what follows `acc loop`. Gives the highest level that it names. */
const char *clauses_parse_loop(struct arena *arena, const char *text, enum level *ret);

const char *level_name(enum level level);
const char *bind_text(struct arena *arena, struct bind bind);
