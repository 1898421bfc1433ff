/* The calls that make an nvJitLink session. The handlers return whether they have answered the
 * call; if not, it goes to the real library. */
#pragma once

#include "preload/program.h"

/* The real session has been created. */
bool linking_note_creation(struct program *program, const word *words);
bool linking_add_data(struct program *program, const word *words);
bool linking_add_file(struct program *program, const word *words);
/* Sets the program's result. */
bool linking_complete(struct program *program, const word *words);
/* Brings the real session to where the caller believes it is. */
void linking_catch_up(struct program *program);
