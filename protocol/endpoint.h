/* Where a daemon listens, and who may talk to whom. */
#pragma once

#include "base/settings.h"

/* Limits that can make a compile fail. A daemon keeps the hard ones of the client that starts it.
 */
#define ENDPOINT_RESOURCES RLIMIT_AS, RLIMIT_DATA, RLIMIT_FSIZE, RLIMIT_CPU

/* Beside the socket: the file on which clients take turns to start a daemon. */
#define ENDPOINT_START_SUFFIX ".start"

/* Where a daemon finds the socket that systemd or the system service has given it. */
enum { ENDPOINT_SERVICE_FD = 3 };

/* The socket for these settings, with its folder created. Returns 0 or a negative errno, and sets
 * the path either way. */
int endpoint_path(struct arena *arena, const struct settings *settings, const char **ret_path);

/* These return a descriptor or a negative errno. A connection is only made to the same user, or for
 * the system service to root. */
int endpoint_connect(const char *path);
int endpoint_connect_to_system(const char *path);
int endpoint_bind(const char *path);

/* Whether a client is the same user, in that mount namespace and under the same root. A request
 * names a library to load, so nothing less will do. */
bool endpoint_admits(int fd, uint64_t namespace);
/* Identifies the mount namespace of this process. */
uint64_t endpoint_own_namespace(void);
