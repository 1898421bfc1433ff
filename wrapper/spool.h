/* Files in memory that GCC's programs open by name. Nothing is left behind, however a build ends.
 */
#pragma once

#include "base/text.h"

struct spool {
    int fd;
    const char *path;
};

struct spool spool_create(struct arena *arena, const void *data, size_t size);
struct spool spool_of_string(struct arena *arena, const char *string);
/* Gives a name that children can open to a file that is open. */
struct spool spool_of_descriptor(struct arena *arena, int fd);
struct text spool_read(struct arena *arena, struct spool spool);

/* These take "-" for the standard streams, and end the program if they fail. */
struct text spool_read_file(struct arena *arena, const char *path);
void spool_write_file(const char *path, const char *string);
