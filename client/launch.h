/* Connects to the system service, or to the user's daemon, which it starts if there is none. */
#pragma once

#include "client/call.h"

/* These set the call's connection. They return 0 or a negative errno, and the socket's path either
 * way. */
int launch_connect(struct call *call, const char **ret_path);
int launch_connect_to_system(struct call *call, const char **ret_path);
