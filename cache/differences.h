/* Puts into words how a request differs from an earlier one, and files from an earlier manifest. */
#pragma once

#include "cache/history.h"

enum { FINDINGS_KEPT = 6 };

/* Start one as `{.arena = arena}`. */
struct findings {
    struct arena *arena;
    Stored__Finding *kept[FINDINGS_KEPT];
    size_t count;      /* including those that were not kept */
    bool is_unrelated; /* the sources have little in common */
};

PRINTF_LIKE(4)
void findings_add(struct findings *findings, cause reason, const char *subject, const char *format,
                  ...);

/* All of the job. Where the header sets differ, both must be loaded. */
void differences_in_job(struct findings *findings, const struct recipe *before,
                        const struct recipe *now);
/* The variables that the compiler reads. */
void differences_in_environment(struct findings *findings, const struct recipe *before,
                                const struct recipe *now);
/* What keeps a manifest from holding in these folders now. */
void differences_in_files(struct findings *findings, const Wire__Manifest *manifest,
                          const char *folder, const char *program_folder);
