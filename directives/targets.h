/* Finds the function that each `bind` clause or chosen variant names. */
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
    const struct routine *next;    /* the target, if its own calls may go further */
    const struct binding *last;    /* of those that a call passes through */
    const char *symbol_parameters; /* those that a mangled symbol spells out */
};

typedef VECTOR(struct binding) binding_list;

/* What a clause's argument says about its target. */
struct sought {
    const char *expression;
    const char *name; /* without template arguments */
    const char *parameters;
    bool needs_c_linkage;
};

/* Returns false for a mangled symbol that is not a free function's. */
bool targets_parse(struct arena *arena, struct bind bind, struct sought *ret);
/* The declarations that it may mean in `scope` of `unit`. */
function_list targets_find(struct program *program, const struct unit *unit,
                           const struct scope *scope, const struct sought *sought);
/* The candidate with the routine's parameters, from its own unit if possible. */
struct function *targets_match(function_list candidates, struct function *routine);
/* A binding whose target has not been sought yet. */
struct binding targets_binding_on(const struct program *program, const struct routine *routine,
                                  const struct target *device);

/* Checks the clauses for every device, and resolves those for the program's target. */
binding_list targets_resolve(struct program *program);
/* The unqualified name of the function that a clause means, or "". */
const char *targets_function_name(struct arena *arena, struct bind bind);
/* Why a binding that the compiler has rejected cannot be honoured. */
void targets_report_mismatch(struct program *program, const struct binding *binding);

/* The parts of those messages, for bindings that are resolved elsewhere. */
struct refusal {
    struct place place;
    const char *routine;
    const char *target;
    bool is_from_request;
    bool is_variant;
};

void targets_refuse(struct program *program, struct refusal refusal, const char *reason);
/* `type` is the routine's, and `candidate` may be NULL. */
const char *targets_why_mismatch(const struct program *program, const char *type, const char *name,
                                 struct function *candidate);
/* After a search without candidates. NULL if the target may yet be built in. */
const char *targets_why_unfound(const struct program *program, const struct unit *unit,
                                const struct sought *sought);
/* For a target without a definition. NULL if the vendor has one. */
const char *targets_why_undefined(const struct program *program, const struct function *declared);
