/* The checks of `accdctl doctor`, each of which adds its findings to one examination. */
#pragma once

#include "base/text.h"
#include "client/call.h"

enum verdict {
    VERDICT_OK,
    VERDICT_ABSENT,  /* optional, and nothing suggests that it is wanted */
    VERDICT_WARNING, /* accd works, but not as well as it could, or not as it was told to */
    VERDICT_FAILED,
};

struct finding {
    const char *name;
    enum verdict verdict;
    const char *detail;
    const char *remedy; /* "" if there is nothing to do */
};

struct examination {
    struct arena *arena;
    struct call call;
    bool has_bad_settings;
    bool has_daemon;
    VECTOR(struct finding) findings;
};

PRINTF_LIKE(5)
void doctor_note(struct examination *examination, const char *name, enum verdict verdict,
                 const char *remedy, const char *format, ...);

struct outcome {
    bool succeeded;
    const char *output;
    const char *errors;
};

/* Runs a program from the path, with `input` as its standard input. */
struct outcome doctor_run(struct arena *arena, const char *const *arguments, const char *input);

/* The daemon, with its cache and temporary folder. */
void doctor_check_daemon(struct examination *examination);
/* The GPUs, the compilers, and GCC's offloading. */
void doctor_check_compilers(struct examination *examination);
void doctor_check_remote(struct examination *examination);
