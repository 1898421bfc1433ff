/* Connections to the daemon, kept between calls. There are no locks, so a fork at any moment is
 * safe. */
#pragma once

#include <sys/types.h>

#include "protocol/message.h"

struct connection {
    int fd;
    pid_t owner;
    dev_t device;
    ino_t inode;
    /* The Compiler record of the latest reply, and the Toolchain that it was for. */
    blob toolchain;
    blob compiler;
};

/* Takes over the descriptor. Returns NULL if there is no memory. */
struct connection *connection_new(int fd);
void connection_remember(struct connection *connection, blob toolchain, blob compiler);
void connection_close(struct connection *connection);

/* One whose descriptor is still this process's connection, or NULL. */
struct connection *connection_take_idle(void);
/* Keeps the connection, or closes it if there are enough. */
void connection_put_idle(struct connection *connection);
