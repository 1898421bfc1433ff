/* Matches the records of a link's objects with the device code that GCC has made for one vendor. */
#pragma once

#include "gcc/symbols.h"

struct image {
    struct program program; /* for its log and its target's vendor */
    const char *assembly;
    struct table table;
    routine_records routines; /* those with a target on a GPU of this vendor, one for each symbol */
};

/* Finds the routines that the device code has, and joins the records of each. */
void image_attach(struct image *image, const Offload__Record *record);
/* Whether GCC was free to inline a bound routine, as its definition had no `bind`. */
bool image_may_have_lost_calls(const struct image *image);
/* Leaves in each choice's `symbol` the routine of the program that it means, if there is one, and
 * logs the choices that cannot be honoured. */
void image_resolve(struct image *image);
struct device_symbol *image_symbol(const struct image *image, const char *name);
struct vendor_set image_vendor(const struct image *image);
