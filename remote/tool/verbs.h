/* The commands of `accdctl remote`. Each parses its own arguments and returns the exit status. */
#pragma once

#include "remote/remote.h"

int verb_check(int argc, char **argv);
int verb_prune(int argc, char **argv);

/* The stores of the settings, on the default loop. Exits if there are none, or they are wrong. */
struct remote *remote_from_settings(void);
