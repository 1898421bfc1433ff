/* Makes a device source whole, so that it compiles where none of its files are.
 *
 * Which branch of an #if holds is not known before the GPU is. So every header that any line names
 * is taken along, under a name of its own that those lines then have. */
#pragma once

#include "wrapper/frontend.h"

/* Also lists the paths of the headers. */
Offload__Record embedding_collect(const struct frontend *frontend, string_list *ret_headers);
