/* What accd needs from a compiler. */
#pragma once

#include "backends/scratch.h"
#include "backends/transcript.h"
#include "directives/lower.h"
#include "protocol/message.h"

/* One job's compile. */
struct build {
    struct arena *arena;
    const struct scratch *scratch;
    const Wire__Request *request;
    const char *trace_log; /* for compilers that are programs; NULL when nothing is recorded */
    struct target target;
    Wire__Format format;
    bool is_opencl;                       /* its sources are compiled as they are written */
    string_list preprocessor_options;     /* macros and include paths */
    string_list options;                  /* all others */
    string_list late_include_folders;     /* searched after the headers that accd ships */
    struct lowering_extension *extension; /* may be NULL */
    struct text log;

    /* Set when a failure is the machine's and not the source's, so that it is not cached. */
    const char *trouble;

    /* For using precompiled headers. */
    const struct shelf *shelf; /* NULL for none */
    const struct precompiler *precompiler;
    int wishes_fd;
    const Wire__Manifest *inherited; /* of the one that was used */
    const char *inherited_made_in;
    /* For making one, of the job's source. */
    const char *precompile_to;
    Wire__Precompiled *precompiled;
};

/* How a compiler saves and restores its state after the headers that many sources start with. */
struct precompiler {
    bool covers_includes; /* otherwise only the vendor's built-in header */
    /* What a log has only because of one, or words differently. */
    const char *const *signs_in_log;
    /* Options with which two compiles of one source give the same. */
    const char *const *steadying_options;
    /* In the warm parent. Returns false if this compiler cannot. May be NULL. */
    bool (*prepare)(struct build *build);
    /* Returns false if it fails or warns. */
    bool (*make)(struct build *build, const Wire__Job *job, const char *name);
    void (*add_options)(struct arena *arena, string_list *options, const char *path);
};

struct source {
    const char *name;
    const char *text;
    bool is_c;
};

/* Operations that return false have put the reason in the build's log or its `trouble`. */
struct backend {
    /* Finds and loads the compiler, once, in the warm parent. Returns NULL, or why it cannot. */
    const char *(*load)(struct arena *arena, const char **ret_description);
    /* Readies the parent, and returns an architecture for its probe compile. It may set the
     * build's format, and add to `identity` what the compiler's files do not show. */
    const char *(*prepare_probe)(struct build *build, struct text *identity);
    /* The text must hold the macro definitions, unless there is a history. */
    bool (*preprocess)(struct build *build, const struct source *source, struct preprocessed *ret);
    bool (*compile)(struct build *build, const struct lower_source *sources, size_t count,
                    blob *ret);
    /* For GPUs: compiles only far enough to show the kernels' symbols, and links nothing. */
    bool (*compile_symbols)(struct build *build, const struct lower_source *source, blob *ret);

    /* For libraries: makes an intercepted call, and returns its status. `name` may be NULL. */
    int (*replay)(struct build *build, const Wire__Job *job, const char *name,
                  struct transcript *ret);
    /* That call's source and name expressions, preprocessed; or NULL. Unset for a linker. */
    const char *(*expand)(struct build *build, const Wire__Job *job, const char *name);
    /* For a linker, in place of a probe compile: reads one file and fails to read another. */
    const char *(*probe)(struct build *build, const char *present, const char *absent);
    /* For GCC's device link: the folders of the toolkit's own headers. */
    string_list (*find_headers)(struct arena *arena);
    const struct precompiler *precompiler;
    bool replays_in_memory; /* without writing the source to a file */
};

extern const struct backend nvrtc_backend;
extern const struct backend hiprtc_backend;
extern const struct backend host_backend;
extern const struct backend opencl_backend;
extern const struct backend nvjitlink_backend;
extern const struct backend gcc_offload_backend;
