/* The code that accd-cc adds to C and C++. */
#pragma once

#include "gcc/rewriting.h"

/* A declared target, and the choice that it is for. */
struct anchored_target {
    size_t choice;
    struct function *function;
};

typedef VECTOR(struct anchored_target) anchored_targets;

/* Appends a device function whose assembly tells the link what only GCC knows: the symbols of the
 * routine and its targets, and the sizes of its arguments. */
void c_code_add_anchor(struct function *function, const Offload__Routine *routine,
                       const anchored_targets *targets);
/* Keeps GCC from using what it knows of a definition's body at its calls. */
void c_code_shield(const struct function *definition);
/* Not one with directives of its own, which GCC takes only in a routine, nor a class's friend. */
bool c_code_can_hide_body(const struct function *definition);
/* Moves the body to a function that the device compiler does not see, so it may use host-only code.
 */
void c_code_hide_body(struct function *definition, const Offload__Routine *routine);
/* Makes the function a `routine seq`. */
void c_code_add_directive(const struct function *first_declaration);
/* The edited unit, for a compile with -fpreprocessed. */
const char *c_code_write(struct unit *unit);
