/* The quick check of a manifest: `stat` against recorded stamps. It needs libc alone. */
#pragma once

#include <sys/stat.h>

#include "protocol/message.h"

Wire__Stamp stamp_of(const struct stat *status);
bool stamp_equals(const Wire__Stamp *a, const Wire__Stamp *b);
/* The part of a mode that Input.mode holds. */
uint32_t stamp_mode(mode_t mode);

/* Paths are relative to `folder_fd`. Unsettled files pass on their stamps too: the daemon checks
 * those by content before it replies. */
bool stamps_match_input(int folder_fd, const Wire__Input *input);
bool stamps_match(int folder_fd, const Wire__Manifest *manifest);
/* Whether the files that the compile sought beside the program are absent from this folder too. */
bool stamps_match_beside_program(const char *program_folder, const Wire__Manifest *manifest);

/* What Manifest.folder holds for a result that depends on this request's folders. */
const char *stamps_folder_scope(struct arena *arena, const Wire__Request *request);
