/* Whole files and folders. Functions that return int give 0 or a negative errno. */
#pragma once

#include "base/text.h"

/* Appends the rest of the file to `content`; -EFBIG if that makes it longer than `limit`. */
int fd_read_all(int fd, size_t limit, struct text *content);
/* The same for all of a file that has just been written, with no limit. */
int fd_read_from_start(int fd, struct text *content);
int file_read(const char *path, size_t limit, struct text *content);
int fd_write_all(int fd, const void *data, size_t size);
int file_write(const char *path, const void *data, size_t size);

/* Creates a folder and its parents, for the user alone. */
int folder_create(const char *path);
/* Creates it if need be; -EPERM if it is someone else's, or others can write to it. */
int folder_create_private(const char *path);
void folder_remove(const char *path);

/* The part before the last slash, or "." */
char *path_folder(struct arena *arena, const char *path);
/* Relative to the working folder, without resolving links. */
const char *path_absolute(struct arena *arena, const char *path);
/* With all links resolved, or NULL and errno. */
const char *path_resolved(struct arena *arena, const char *path);
/* NFS, Lustre and their kin, where `stat` may be stale and SQLite cannot lock. */
bool fd_is_on_network(int fd);
