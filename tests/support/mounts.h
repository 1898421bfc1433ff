/* Gives a test file systems of its own, which no other process sees. */
#pragma once

#include "tests/support/sandbox.h"

#define MOUNTS_SUITE(name) \
    TestSuite(name, .init = mounts_enter, .fini = mounts_leave, .timeout = 300)

/* sandbox_enter, in a new mount namespace with an empty /tmp, /var/tmp and /dev/shm. Only the
 * sandbox and the project are kept in them. */
void mounts_enter(void);
void mounts_leave(void);

/* Mounts an empty disk on a new folder. */
void mount_disk(const char *folder, const char *size);
/* Takes all its free space but this many pages, with a file called `filler`. */
void fill_disk(const char *folder, unsigned free_pages);
