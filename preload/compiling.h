/* The calls that make an NVRTC or hiprtc program. The handlers return whether they have answered
 * the call; if not, it goes to the real library. */
#pragma once

#include "preload/program.h"

bool compiling_create(struct program *program, const word *words);
bool compiling_add_name(struct program *program, const word *words);
bool compiling_set_flow_callback(struct program *program, const word *words);
/* Sets the program's result. */
bool compiling_compile(struct program *program, const word *words);
/* Brings the real program to where the caller believes it is. */
void compiling_catch_up(struct program *program);
/* Gives the real program its callback, just before the caller's compile is made in place. */
void compiling_hand_over_callback(const struct program *program);
