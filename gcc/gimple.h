/* What GCC's dump of the device code says of each function, whichever file and language it is from.
 */
#pragma once

#include "gcc/symbols.h"

#define GIMPLE_DUMP_OPTION "-fdump-tree-oaccdevlow="

void gimple_read_dump(struct table *symbols, const char *dump);
/* Whether two types that the dump or signature.h has spelt are passed alike. A typedef or a class
 * is known only by its name. */
bool gimple_types_agree(struct arena *arena, const char *a, const char *b);
