/* What a compile's own text says about whether its result may be cached. */
#pragma once

#include <time.h>

#include "base/arena.h"

/* Whether preprocessed text, made since `since`, has what __DATE__, __TIME__ or __TIMESTAMP__
 * expand to. That finds them however they were pasted together. */
bool diagnosis_shows_clock(const char *text, time_t since);
/* Compilers report a full disk, a lack of memory or a killed helper as they do a syntax error.
 * Returns NULL if the log of a failure is about the source, and otherwise what it is about. */
const char *diagnosis_find_trouble(struct arena *arena, const char *log);
