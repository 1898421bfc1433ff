/* The state of one call into the client. */
#pragma once

#include "base/settings.h"
#include "client/connection.h"
#include "protocol/frame.h"

struct call {
    struct arena *arena;
    const struct settings *settings;
    struct cancellation cancellation;
    /* Of the compile request, which is sent with it. Its texts are not copied. */
    Wire__Job *job;
    /* Held here so that call_end can release them if memory runs out half way. */
    struct connection *connection;
    pid_t child;
    bool reply_holds; /* the latest reply's stamps match this process's files */
};

/* Returns NULL, or what is wrong with the settings. */
const char *call_begin(struct call *call, struct arena *arena);
/* Sends a request, with the call's job if it is to compile. Returns 0 or a negative errno. */
int call_send(const struct call *call, const Wire__Request *request, int patience_ms);
/* Closes the connection and waits for the child, which must be about to exit. Returns its status as
 * waitpid gives it, or 0. */
int call_end(struct call *call);
/* Starts a program as the call's child: in a process group of its own, with default signals and no
 * standard streams. `control_fd` may be -1. Returns 0 or a negative errno. */
int call_spawn(struct call *call, char *const *arguments, char *const *environment, int control_fd);
