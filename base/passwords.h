/* Keeps passwords out of what is shown. */
#pragma once

#include "base/arena.h"

/* `text`, which may list several URLs, with *** for each password. It goes by no grammar, since a
 * mistyped URL is the likeliest to be shown, and in doubt it hides too much. */
const char *passwords_hidden(struct arena *arena, const char *text);
