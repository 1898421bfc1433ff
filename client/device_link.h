/* The request for libgomp's device link. */
#pragma once

#include "client/call.h"

struct device_link_request {
    const char *arch;
    int driver_major; /* its CUDA version, or 0 */
    bool only_checks; /* the bindings, at build time */
    VECTOR(blob) modules;
    string_list options;
};

/* Returns NULL, or why it cannot be asked. */
const char *device_link_prepare(struct call *call, const struct device_link_request *link,
                                Wire__Request *ret);
/* Returns NULL, or the lines that say why there is no cubin. */
const char *device_link_read(struct arena *arena, const Wire__Reply *reply, blob *ret);
