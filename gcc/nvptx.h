/* GCC's PTX at build time. It is bound only when the GPU is known, so it is given all that takes.
 */
#pragma once

#include "gcc/image.h"

/* Fills in the image's symbols from its assembly. */
struct ptx_module nvptx_read(struct image *image);
/* The PTX without anchors and replaced bodies, and with the image's routines and the device sources
 * of `record`. */
const char *nvptx_prepare(const struct image *image, struct ptx_module *module,
                          Offload__Record record);
