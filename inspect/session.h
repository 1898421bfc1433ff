/* The cache that a command works on. The daemon says which that is, since under the system service
 * the user's own settings do not. */
#pragma once

#include "base/settings.h"
#include "cache/catalog.h"
#include "cli/display.h"

enum { LOCK_PATIENCE_MS = 20000 };

struct session {
    const struct settings *settings;
    const Wire__Reply *daemon; /* its answer to STATS; NULL if there is no daemon to be had */
    const char *folder;
    bool is_folder_usable;
    uint64_t max_size;   /* UINT64_MAX for none */
    struct store *store; /* NULL if there is a `problem` */
    const char *problem;
    int error;          /* the negative errno behind that, or 0 */
    bool has_set_aside; /* opening the database found it malformed, and a new one took its place */
};

const struct session *session_open(void);
/* The same, for a command that is of no use without the database. */
struct store *session_need_store(void);
/* Ends a command that removes entries, if the user names a cache and the daemon has another. */
void session_need_own_folder(void);
void session_close(void);
/* Returns a store function's result, unless that is an error, which ends the command. */
int must(int result);
