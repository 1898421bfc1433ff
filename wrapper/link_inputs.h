/* Gathers the records in the objects and libraries that a link names. */
#pragma once

#include "gcc/record.h"
#include "wrapper/command.h"

/* Every member of a library counts, since nothing on the host refers to a device source. */
Offload__Record *link_inputs_gather(const struct command *link);
