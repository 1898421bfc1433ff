/* Turns the recorder's log into a manifest, or into the reason why there can be none. */
#pragma once

#include "backends/recorder.h"
#include "backends/scratch.h"
#include "protocol/message.h"

struct trace {
    struct arena *arena;
    const struct scratch *scratch;
    const char *working_folder;
    bool has_own_folder; /* the working folder is an empty one, whatever the client's is */
    /* The request's options, file names and variables, for the folders that they name. */
    const char *mentions;
    /* The compiler's own manifest. Programs in it are left out, or with `reuses_programs` kept
     * without being read again. May be NULL. */
    const Wire__Manifest *programs;
    bool reuses_programs;
    bool mtimes_matter;
    /* Clang looks for the sources of a precompiled header there, but has them embedded. May be
     * NULL. */
    const char *precompiled_in;
    /* A program that changed after this may not be the one that ran. */
    int64_t started_ns;
    /* Set if the result should hold for a program of this name in any folder. Cleared if the
     * compile has found another file there. */
    const char *program_folder;
    const char *program_name; /* with a slash in front */

    struct traced_path *paths;
    VECTOR(Wire__Input *) inherited;
    string_list absent_beside_program;
    VECTOR(blob) program_digests;
    Wire__Bypass bypass;
    const char *note;
};

/* Starts recording into a new log in the scratch folder, and returns its path. */
const char *trace_start(struct arena *arena, const struct scratch *scratch, const char *name);
void trace_add_log(struct trace *trace, const char *log, bool programs_only);
/* Adds what a precompiled header depends on, which has just been checked, after the logs. */
void trace_inherit(struct trace *trace, const Wire__Manifest *manifest, const char *program_folder);
/* Whether a log has a record for the path, with or without an error. */
bool trace_log_shows(struct arena *arena, const char *log, const char *path, bool with_error);
/* Returns NULL if `bypass` and `note` say why. */
Wire__Manifest *trace_finish(struct trace *trace);
