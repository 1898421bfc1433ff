/* Lowered source for people to read. */
#pragma once

#include "directives/lower.h"

/* All the sources, less the empty lines and line markers that change nothing. */
const char *listing_of(const struct lowering *lowering);
