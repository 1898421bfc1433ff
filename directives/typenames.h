/* Generated source that names a function's type and its parts. */
#pragma once

#include "directives/unit.h"

/* Appends to the unit's epilogue a twin of the function, under a name that has no overloads, and a
 * typedef of its __accd::type_of, whose name is returned. Messages about that code get `place`.
 * Without `with_result` the twin returns void, which works for any declaration. */
const char *typenames_declare(const struct function *function, struct place place,
                              const char *label, bool with_result);
/* Appends the templates of __accd, unless they are there. */
void typenames_add_traits(struct unit *unit);
const char *typenames_line_marker(struct arena *arena, struct place place);
