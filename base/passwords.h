/* Keeps passwords out of what is shown. */
#pragma once

#include "base/arena.h"

/* `text`, which may list several URLs, with *** for each password. It goes by no grammar, since a
 * mistyped URL is the likeliest to be shown, and in doubt it hides too much. */
const char *passwords_hidden(struct arena *arena, const char *text);
/* fnv_add_string for a hash that others may see. It tells most passwords apart, but keeps too
 * little of one to confirm a guess. */
uint64_t passwords_hash(uint64_t hash, const char *text);
