/* Starts the processes that compile, and gives them orders. A client's failure ends the benchmark.
 */
#pragma once

#include "bench/inputs.h"
#include "bench/orders.h"
#include "bench/samples.h"

struct client {
    pid_t pid;
    int orders;
    int answers;
    struct receipt receipt; /* the latest */
    /* Gathered over all orders. The caller may empty it. */
    sample_list times;
    struct arena arena;
};

/* Whether this machine has the tool. */
bool client_can_start(enum way way, enum input_id input);
/* Returns once the client has loaded its library. It keeps the environment of this moment. */
struct client *client_start(enum way way, enum input_id input);
void client_stop(struct client *client);

void client_send(struct client *client, struct order order);
void client_collect(struct client *client);
/* Both of those. */
void client_run(struct client *client, struct order order);
double client_median_us(struct client *client);

/* For the programs that this process starts from now on. */
void preload_set(bool is_on);
