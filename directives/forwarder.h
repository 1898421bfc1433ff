/* Gives a bound routine, or the base of a named variant, a new body, at the end of its unit, that
 * only calls the target.
 *
 * The body is always inlined, so a bound call compiles as a direct one would. It casts the target
 * to the routine's own type, which makes the compiler choose the overload and reject a mismatch. A
 * target in another unit is reached through a second forwarder there. */
#pragma once

#include "directives/targets.h"

/* `number` tells one binding's generated names from another's. */
void forwarder_add(struct program *program, const struct binding *binding, size_t number);
/* Appears in a compiler's log that quotes the lines which check this binding. */
const char *forwarder_mark(struct arena *arena, size_t number);
