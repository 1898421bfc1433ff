/* Idle connections to the daemon. There are no locks, so a fork at any moment is safe. */
#pragma once

/* A descriptor that is still this process's connection, or -1. */
int pool_take(void);
/* Keeps the connection, or closes it if there are enough. */
void pool_put(int fd);
