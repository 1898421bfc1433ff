/* Connects to the user's daemon, starting it if there is none. */
#pragma once

#include "client/call.h"

/* Sets the call's connection. Returns 0 or a negative errno, and the socket's path either way. */
int launch_connect(struct call *call, const char **ret_path);
