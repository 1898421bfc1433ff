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
/* The same marker, as the unit's compiler takes it. */
const char *typenames_marker_in(const struct unit *unit, struct place place);
/* Copies a part of a declaration to the epilogue, under another name and without what is not part
 * of its type. */
void typenames_write_twin(const struct function *function, token_index first, token_index last,
                          const char *name);
