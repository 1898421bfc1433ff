/* Gives a test nodes, which are daemons with caches of their own, and real stores for them to
 * share. All of it is in a network namespace that has nothing but its loopback. */
#pragma once

#include "tests/support/faults.h"

#define CLUSTER_SUITE(name) \
    TestSuite(name, .init = cluster_enter, .fini = cluster_leave, .timeout = 300)

#define NGINX_URL "http://127.0.0.1:8000"

void cluster_enter(void);
void cluster_leave(void);

/* For the commands that follow, `counter` and `kill_daemon` too. */
void use_node(unsigned number);
/* Stops the node in use, which first finishes its uploads, and turns to one that is new. */
void use_new_node(void);
long long counter_of_all_nodes(const char *name);

/* These start a store and name it in ACCD_REMOTE. */
void use_folder(void);
/* `configuration` is added to the server block. Returns the process. */
pid_t use_nginx(const char *configuration);
void use_s3(void);
/* Mounts the folder store elsewhere with FUSE, for the nodes that start from now on. */
pid_t use_mount(const char *options);
/* The entries of the folder store, or of nginx, oldest first. */
string_list stored_objects(void);
/* Lines of nginx's log, such as "CONNECTION GET /accd/NAME 404", that match a regular expression.
 */
long count_requests(const char *pattern);

/* A compile of the host source with this number, which cannot finish while the gate is closed. */
void close_gate(void);
void open_gate(void);
bool is_at_gate(void);
pid_t start_gated_compile(int number);
/* Waits for it, and checks its module. */
void finish_gated_compile(pid_t process, int number);
void await_lease(void);
