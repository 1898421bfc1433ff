/* The database file: its tables, its version, and what happens when it is not ours. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#define SCHEMA_FILE_NAME "cache.db"
#define SCHEMA_ASIDE_NAME SCHEMA_FILE_NAME ".damaged"
enum { SCHEMA_VERSION = 2 };

/* Creates the database or brings it up to date; a malformed one is set aside. Returns 0,
 * -EPROTONOSUPPORT if a newer accd made it, or another negative errno. */
int schema_prepare(const char *folder);
/* Connects to a prepared database. */
int schema_connect(const char *folder, int patience_ms, sqlite3 **ret);
/* Renames the database, so that the next schema_prepare starts afresh. */
void schema_set_aside(const char *folder);
/* How much of the file a row with a checksum and blobs of this size takes, among others like it. */
uint64_t schema_space_for_blobs(uint64_t size);
/* An SQLite status as 0 or a negative errno; -EUCLEAN means that the file is malformed. */
int schema_errno(int status);
/* In words, an error from choosing the cache's folder or using its database. */
const char *schema_describe(int error);
