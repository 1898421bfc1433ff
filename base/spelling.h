/* What a mistyped word was meant to be. */
#pragma once

#include "base/arena.h"

/* The word of a NULL-terminated list that is most like `typed`, or NULL if none is much like it. */
const char *spelling_nearest(const char *typed, const char *const *words);
