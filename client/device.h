/* Chooses the architecture to compile for. */
#pragma once

#include "base/target.h"
#include "client/call.h"

/* Either name may be NULL. Returns NULL, or why there is no such target. */
const char *device_choose(struct call *call, const char *arch, const char *device_type,
                          struct target *ret);
