/* Finds the project's own headers that a source may include, without preprocessing it. */
#pragma once

#include <sys/stat.h>

#include "wrapper/command.h"

/* Starts every header's new name, for the caller to replace. */
#define INCLUDES_FOLDER "accd-embedded-headers"

struct included {
    const char *path;
    const char *name;
    struct stat status;
};

struct includes {
    struct arena *arena;
    string_list quote_folders, folders;
    VECTOR(struct included) headers; /* each file once, in the order found */
};

struct includes includes_start(const struct command *command);
/* Adds the headers that any line of a file in `folder` names, and returns its text with their new
 * names. `all_text` is where an #include of one of its macros may be. */
const char *includes_rename(struct includes *includes, const char *folder, const char *text,
                            const char *all_text);
