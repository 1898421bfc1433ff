/* Serves one request: compiles in a child, holds it to its limits, and cleans up after it. The
 * vendors' libraries crash, hang, exit and leak state, so they only ever run in that child. */
#pragma once

#include "backends/compiler.h"

/* Gives up as soon as the other end of `fd` closes. Afterwards it may precompile headers, until the
 * other end of `parent_fd` does. */
void supervisor_serve(const struct compiler *compiler, int fd, int parent_fd);
