/* What the commands write. */
#pragma once

#include "base/arena.h"

/* The file that a draft would be renamed to, or NULL for a device or a pipe. */
const char *output_replaceable(struct arena *arena, const char *path);
/* A new name beside `path`. */
const char *output_draft(struct arena *arena, const char *path);
/* Writes to `path`, or to standard output for "-". Returns 0 or a negative errno. */
int output_write(const char *path, const void *data, size_t size);
bool output_would_replace(const char *path, const char *input);
/* To standard error, with nothing in it that could steer a terminal. */
void output_message(const char *message);
/* Returns `status`, unless standard output could not be written. */
int output_finish(int status);
/* "1.5 GiB" */
const char *size_text(struct arena *arena, uint64_t bytes);
