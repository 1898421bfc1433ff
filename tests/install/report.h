/* Reads what the commands print with --json. */
#pragma once

#include "tests/support/sandbox.h"

/* Runs a command, which must exit with `status` and print valid JSON. Returns a line "path=value"
 * for each value in that. An array's items have no part in the path. */
const char *flat_json(int status, const char *command);
