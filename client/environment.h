/* The part of the caller's environment that finds a compiler, or that the compiler reads. */
#pragma once

#include "base/settings.h"
#include "protocol/message.h"

/* A packed Toolchain. */
blob environment_toolchain(struct arena *arena, const struct settings *settings,
                           Wire__Backend backend);
