/* Attaches directives and a request's bindings to their functions, and checks them. */
#pragma once

#include "directives/program.h"
#include "directives/selection.h"

/* One directive or binding, as applied to a function. */
struct application {
    struct routine_directive directive;
    struct line *line; /* NULL if it is from the request */
    struct place place;
    struct function *function; /* the declaration that it reached; NULL inside a class or a body */
    const struct scope *scope; /* where the names in its clauses are looked up */
    token_index position;
    bool is_from_request;
    bool is_variant; /* from `declare variant`, and not among a routine's applications */
};

struct routine {
    const char *name;
    struct symbol *symbol; /* NULL unless it is a free function of the request */
    VECTOR(struct application) applications;
    device_list devices; /* all that its clauses tell apart */
    VECTOR(struct variant *) variants;
    const struct variant *chosen; /* on the program's target, or NULL */
    bool has_directive;
    bool nohost;
};

struct choice {
    struct selection selection;
    const struct application *application; /* the one with the deciding clause */
};

struct requested_binding {
    const char *routine;
    const char *target;
    const char *device_types;
};

/* Takes every `acc` pragma out of the unit. */
void routines_collect(struct program *program, struct unit *unit);
/* What follows `acc` and this word, or NULL if the line is something else. */
const char *routines_text_after(struct arena *arena, const struct line *line, const char *word);
const char *routines_clauses_of(struct arena *arena, const struct line *line);
/* The function, if there is one, must have its symbol. */
struct routine *routines_find_or_add(struct program *program, const char *name,
                                     struct function *function);
void routines_collect_one(struct program *program, struct unit *unit, struct line *line,
                          const char *clauses);
void routines_add_binding(struct program *program, const struct requested_binding *binding);
/* Checks that a routine's directives agree with each other on every device. */
void routines_check(struct program *program, const struct routine *routine);

void routines_report_disagreement(struct program *program, const char *name, struct place earlier,
                                  struct place later, const char *problem);

/* Without a `bind`, a chosen variant that a directive names counts as one. */
struct choice routine_choose(const struct program *program, const struct routine *routine,
                             const struct target *device);
/* Whether calls on the program's target go to another function, through a forwarder. */
bool routine_is_forwarded(const struct program *program, const struct routine *routine);
/* NULL if the function has no directive, binding or variant. */
struct routine *routine_of(const struct function *function);
/* Adds the names of the functions that a scanned unit's directives are for. */
void routines_list_names(const struct unit *unit, string_list *names);
