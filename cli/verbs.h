/* accdctl's commands. Each parses its own arguments and returns the exit status. */
#pragma once

#include "inspect/commands.h"

enum { EXIT_USAGE = 2, EXIT_NO_COMPILER = 3 };

int verb_compile(int argc, char **argv);
int verb_config(int argc, char **argv);
int verb_doctor(int argc, char **argv);
int verb_remote(int argc, char **argv);
int verb_run(int argc, char **argv);
#define DECLARE(name, summary) int verb_##name(int argc, char **argv);
INSPECT_VERBS(DECLARE)
#undef DECLARE
