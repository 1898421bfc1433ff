/* Takes `bind` and `device_type` out of preprocessed C and C++, and into records. */
#pragma once

#include "gcc/rewriting.h"

/* Check the program's errors afterwards. */
void c_source_rewrite(struct rewriting *rewriting, bool is_c);
/* Completes the records from what GCC has made of the output. */
void c_source_read_assembly(const struct rewriting *rewriting, const char *assembly);
