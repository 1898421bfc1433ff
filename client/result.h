/* The inside of an accd_result. */
#pragma once

#include "client/accd.h"
#include "protocol/message.h"

struct result_routine {
    struct accd_routine routine;
    VECTOR(struct accd_candidate) candidates;
};

struct accd_result {
    struct arena arena;
    enum accd_status status;
    enum accd_origin origin;
    blob module;
    const char *log;
    const char *note;
    const char *arch;
    const char *compiler;
    VECTOR(struct result_routine) routines;
};

/* NULL if there is no memory. */
accd_result *result_new(void);
/* A shared result that needs no memory. */
accd_result *result_out_of_memory(void);
void result_fail(accd_result *result, enum accd_status status, const char *reason);
/* The reply must be in the result's arena. */
void result_set_reply(accd_result *result, const Wire__Reply *reply);
