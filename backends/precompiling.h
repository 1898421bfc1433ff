/* Makes a precompiled header that a compile has wished for, proves it, and puts it on the shelf. */
#pragma once

#include "backends/compiler.h"

/* `request` is the one that made the wish. */
void precompiling_run(struct arena *arena, const struct compiler *compiler,
                      const struct scratch *scratch, const Wire__Request *request,
                      const Wire__Wish *wish);
