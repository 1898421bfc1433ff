/* Stands in for a child process: its signals go to the child, and it ends as the child did. */
#pragma once

#include <stdbool.h>

/* Returns false in the child, or if there can be none. Else gives its status as waitpid does. */
bool relay_fork_and_wait(int *ret_status);
/* Dies of the same signal, or returns the exit status. */
int relay_end_as(int status);
