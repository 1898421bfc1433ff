/* Where a daemon's connections come from. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <uv.h>

enum intake_kind {
    INTAKE_OWN_SOCKET,
    INTAKE_ACTIVATED, /* systemd's socket */
    INTAKE_HANDED,    /* one by one, from the system service */
};

struct intake {
    enum intake_kind kind;
    const char *socket_path; /* of its own socket, whose lock the daemon holds */
    uint64_t namespace;      /* the mount namespace of its clients */
    int fd;
    int lock_fd;
    ino_t socket_inode;
    uv_poll_t poll;
    bool has_ended; /* the system service hands over no more */
};

struct server;

/* Returns 0 or a negative errno. */
int intake_start(struct server *server);
/* It pauses by itself while there is no room for another client. */
void intake_resume(struct intake *intake);
/* Whether the daemon's own socket has been removed or replaced. */
bool intake_is_displaced(const struct intake *intake);
void intake_stop(struct intake *intake);
