/* Finds a unit's namespaces, functions and type names.
 *
 * This is not a C++ parser: it follows brackets and a few keywords at namespace scope, and leaves
 * all judgement of the code to the compiler. */
#pragma once

#include "directives/unit.h"

enum { SCAN_NESTING_LIMIT = 256 };

/* The brackets must match. Returns false if namespaces nest deeper than the limit. */
bool scan_unit(struct unit *unit);
/* The type that `name` means in `scope`, or NULL. */
const struct type_name *scan_find_type(const struct unit *unit, const struct scope *scope,
                                       const char *name);
/* `qualifier` ends in "::". Returns NULL if it names a class, or nothing in this unit. */
const struct scope *scan_find_namespace(const struct unit *unit, const struct scope *from,
                                        const char *qualifier);
void scan_release(struct unit *unit);
