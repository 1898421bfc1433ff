/* What the commands write. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Writes to `path`, or to standard output for "-". Returns 0 or a negative errno. */
int output_write(const char *path, const void *data, size_t size);
bool output_would_replace(const char *path, const char *input);
/* To standard error, with nothing in it that could steer a terminal. */
void output_message(const char *message);
