/* The includes that a source starts with. */
#pragma once

#include <stddef.h>

/* The length of the preprocessor lines and comments up to the last #include, or up to the #endif
 * of the block that it is in, before any code. 0 if there is none. */
size_t prefix_length(const char *source);
