/* What the tests of faults share: host compiles whose result tells which source it came from. */
#pragma once

#include "tests/support/modules.h"

/* Compiles the source of this number, which must give the right module. Returns what accdctl
 * printed. */
const char *compile_number(int number);
/* The same, which must be a "hit" or a "miss". */
void expect_origin(int number, const char *origin);
/* Compiles new sources until one is stored, which must then be a hit. */
void await_working_cache(void);
/* A compile through the preload must be just like one without. */
void expect_preload_as_plain(void);
