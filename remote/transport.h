/* All that accd asks of a store. */
#pragma once

#include <uv.h>

#include "remote/secrets.h"

enum action {
    ACTION_GET,
    ACTION_PUT, /* readers see the old object or the whole new one */
    ACTION_REMOVE,
    ACTION_CLAIM, /* of all who claim one name, one gets a yes */
    ACTION_UNCLAIM,
};

enum answer {
    ANSWER_YES,
    ANSWER_NO,      /* there is no such object, or the claim is taken */
    ANSWER_REFUSED, /* it would be again */
    ANSWER_FAILED,
};

struct operation {
    struct arena arena;
    enum action action;
    const char *folder; /* made when it is needed */
    const char *name;
    /* To put, or what was got. An object over the limit, or one that is no file, comes back empty.
     */
    blob body;
    size_t size_limit;

    enum answer answer;
    const char *problem;
    const char *remedy; /* NULL if none is known */
    /* Called once, on the loop, and never from within `start`. */
    void (*on_answer)(struct operation *operation);
};

/* A transport lasts as long as the process. It does not keep the loop running, so a store that
 * hangs cannot keep a daemon from exiting. */
struct transport {
    void (*start)(struct transport *transport, struct operation *operation);
};

/* `credentials` is read again for each operation. NULL if there is no memory. */
typedef struct transport *transport_opener(uv_loop_t *loop, const struct address *address,
                                           const struct credentials *credentials);

transport_opener folder_transport_open;
/* In a library of its own, since loading libcurl would double the time that a daemon takes to
 * start.
 */
transport_opener http_transport_open;
#define HTTP_TRANSPORT_LIBRARY "lib/libaccd-http.so"
