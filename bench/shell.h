/* Other programs. */
#pragma once

#include "base/text.h"

/* For use in commands. The benchmark sets the variable to its own prefix. */
#define ACCDCTL "\"$ACCD_BENCH_PREFIX/bin/accdctl\""
#define PYTHON_PEERS "\"${ACCD_BENCH_PYTHON:-python3}\" \"$ACCD_BENCH_PREFIX/bench/peers.py\""

bool command_succeeds(const char *command);
/* Its standard output without the last line's end, or NULL if it fails. */
const char *command_output(struct arena *arena, const char *command);
/* Without a shell. A failure ends this process. */
void program_run(const char *const *arguments);
