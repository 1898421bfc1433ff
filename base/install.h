/* Where accd's own files are. The tree works from any prefix, so they are found from this code. */
#pragma once

#include "base/arena.h"

#define INSTALLED_DAEMON "bin/accd"
#define INSTALLED_SYSTEM_SERVICE "lib/accd-system"
#define INSTALLED_REMOTE_TOOL "lib/accd-remote"
#define INSTALLED_WORKER "lib/accd-worker"
#define INSTALLED_INSPECTOR "lib/accd-inspect"
#define INSTALLED_PRELOAD "lib/libaccd-preload.so"
#define INSTALLED_OFFLOAD_CLIENT "lib/libaccd-offload.so"
#define INSTALLED_START_OBJECT "lib/accd-start.o"
#define INSTALLED_RECORDER "lib/libaccd-recorder.so"

const char *install_path(struct arena *arena, const char *relative);
