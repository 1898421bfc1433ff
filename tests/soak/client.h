/* A process that compiles the inputs that it is sent, one at a time. */
#pragma once

#include <sys/types.h>

#include "tests/soak/inputs.h"

#define CLIENT_ARGUMENT "--client"

struct answer {
    int status;
    bool is_worker_failure;
    uint64_t hash; /* of the module and the log */
    char log[400];
};

struct client {
    pid_t process;
    int fd; /* takes a struct input, and gives a struct answer */
};

/* A plain one has neither the preload nor a daemon. */
struct client client_start(const char *folder, bool is_plain);
void client_kill(struct client client);
/* The main function of that process. */
int client_serve(void);
