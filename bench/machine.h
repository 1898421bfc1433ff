/* What the figures were measured on. */
#pragma once

#include "base/arena.h"

int machine_cores(void);
/* A sentence about the hardware and the tools' versions. */
const char *machine_describe(struct arena *arena);
