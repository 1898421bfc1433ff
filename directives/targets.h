/* Finds the function that each `bind` clause names. */
#pragma once

#include "directives/routines.h"

struct binding {
    const struct routine *routine;
    struct choice choice;
    struct function *declaration; /* of the routine, in the unit that gets its forwarder */

    /* The target, as source to be compiled in the directive's scope. The compiler picks the
     * overload and checks the types. */
    const char *expression;
    const char *name;
    struct function *candidate;    /* one of the user's functions of that name, if there is any */
    struct function *definition;   /* set instead of `expression` if it is in another unit */
    struct function *exact;        /* the one overload that a C symbol can mean */
    const char *symbol_parameters; /* those that a mangled symbol spells out */
};

typedef VECTOR(struct binding) binding_list;

/* Checks the clauses for every device, and resolves those for the program's target. */
binding_list targets_resolve(struct program *program);
/* The unqualified name of the function that a clause means, or "". */
const char *targets_function_name(struct arena *arena, struct bind bind);
/* Why a binding that the compiler has rejected cannot be honoured. */
void targets_report_mismatch(struct program *program, const struct binding *binding);
