/* The inside of an accd_request. */
#pragma once

#include "client/accd.h"
#include "protocol/message.h"

struct request_source {
    Wire__Source source;
    bool is_file;
};

struct accd_request {
    struct arena arena;
    VECTOR(struct request_source) sources;
    VECTOR(Wire__Source *) headers;
    VECTOR(Wire__Binding *) bindings;
    string_list options;
    const char *arch;
    const char *device_type;
    enum accd_format format;
    bool lacked_memory;
    const char *given_null; /* the function that was */
};

/* Reads the request's files and makes its Job. Returns NULL, or what is wrong with the request. */
const char *request_make_job(struct arena *arena, const accd_request *request, const char *arch,
                             Wire__Job **ret);
