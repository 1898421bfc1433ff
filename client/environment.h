/* The part of the caller's environment that finds a compiler, or that the compiler reads. */
#pragma once

#include "base/settings.h"
#include "protocol/message.h"

/* A packed Toolchain. */
blob environment_toolchain(struct arena *arena, const struct settings *settings,
                           Wire__Backend backend);
/* One for a library that this process has loaded. `companion`, the library that it loads in turn,
 * may be NULL. */
blob environment_loaded_toolchain(struct arena *arena, Wire__Backend backend, const char *library,
                                  const char *companion);
/* One for OpenCL C, with an output of protocol/opencl.h. */
blob environment_opencl_toolchain(struct arena *arena, const struct settings *settings,
                                  const char *output);
/* One for libgomp's device link. Without a driver, `driver_major` is 0. */
blob environment_device_link_toolchain(struct arena *arena, const struct settings *settings,
                                       int driver_major);
