/* GCC's assembly for AMD GPUs. The image is linked at build time, so it is bound here. */
#pragma once

#include "gcc/image.h"

/* Fills in the image's symbols and processor from its assembly. */
void gcn_read(struct image *image);
/* The assembly with each bound routine as another name for its target. */
const char *gcn_bind(const struct image *image);
