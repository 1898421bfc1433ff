/* What accd-cc does in place of GCC's programs, which GCC's -wrapper has it start. Each takes that
 * program's command line, and returns its exit status unless it becomes that program. */
#pragma once

#define STAGE_OPTION "--stage"
#define DEVICE_STAGE_OPTION "--device-stage"
/* The words of --device-option, one on each line. */
#define DEVICE_OPTIONS_VARIABLE "ACCD_CC_DEVICE_OPTIONS"

#include "base/arena.h"

int c_stage_run(struct arena *arena, char **words);
int fortran_stage_run(struct arena *arena, char **words);
int link_stage_run(struct arena *arena, char **words);
/* The programs of an offload compiler. `record_path` has the records of all linked objects. */
int device_stage_run(struct arena *arena, const char *record_path, char **words);
