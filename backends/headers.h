/* The request's in-memory headers, and those that accd ships, as files for the compiler. */
#pragma once

#include "backends/backend.h"

#define HEADER_FOR_LIBCLC "accd/libclc.h"

struct shipped_header {
    const char *name;
    const char *text;
};

/* Generated from backends/include. It ends with a NULL name. */
extern const struct shipped_header shipped_headers[];

/* Writes them and adds their folders to the build's options. */
bool headers_install(struct build *build, const Wire__Job *job);
/* Gives those files, in preprocessed text or a log, names that are the same in every compile. */
const char *headers_hide_folders(const struct build *build, const char *text);
