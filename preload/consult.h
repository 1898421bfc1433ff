/* Gets an intercepted call's result from the daemon, and counts what becomes of the call. */
#pragma once

#include "preload/counting.h"
#include "preload/program.h"

/* `job` needs its sources, headers and replay. Returns a result in the program's arena, or NULL if
 * the call must run in place. */
const Wire__Result *consult_daemon(struct program *program, Wire__Job job,
                                   const char *program_folder);
