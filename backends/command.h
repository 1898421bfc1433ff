/* Runs the compilers that are programs, under the recorder. */
#pragma once

#include "backends/backend.h"

/* `arguments` is split at spaces. */
string_list command_of(struct arena *arena, const char *program, const char *arguments);
/* Appends all that the command prints to `output`. */
bool command_run(struct build *build, const string_list *command, struct text *output);
/* Writes a file in the scratch folder, and returns its path. A failure sets `trouble`. */
const char *command_input(struct build *build, const char *name, const char *text);
/* Runs the command with an output file in the scratch folder. `ret` gets that, and may be NULL. */
bool command_produce(struct build *build, string_list *command, const char *name, struct text *ret);
