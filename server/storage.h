/* The daemon's access to the cache folder: connections for its threads, and writes that can wait.
 * The daemon works on without a store if there is none to be had. */
#pragma once

#include <sys/stat.h>
#include <uv.h>

#include "base/settings.h"
#include "cache/counters.h"
#include "cache/store.h"
#include "server/recent.h"

struct noted_event {
    int64_t at_ns;
    blob record;
};

/* Uses and events that are not yet in the database. */
struct use_batch {
    struct arena arena;
    VECTOR(struct entry_use) uses;
    VECTOR(struct noted_event) events;
};

struct storage {
    struct arena arena;
    const char *folder;
    const char *database_path;
    const char *problem; /* why there is no store */
    _Atomic uint64_t max_size;
    struct counters *counters;
    struct store *reader; /* for the loop's thread; NULL if there is no store */
    struct recent recent;
    ino_t database_inode;
    uv_mutex_t spares_lock;
    VECTOR(struct store *) spares;
    struct use_batch pending;
    int64_t latest_use; /* the entry's id */
    uint64_t chores_queued, chores_finished;
    int64_t cleared_ns; /* as last seen */

    struct settings settings; /* as they were when it was opened */
    uv_work_t retry;
    bool is_retrying;
    _Atomic bool has_recovered;
};

void storage_open(struct storage *storage, const struct settings *settings);
void storage_close(struct storage *storage);
/* Whether the database has been deleted or set aside since it was opened. */
bool storage_is_replaced(const struct storage *storage);

/* For pool threads. Borrowing gives NULL if there is no store. */
struct store *storage_borrow(struct storage *storage);
void storage_return(struct storage *storage, struct store *store);
/* Passes a store function's result through, after dealing with any failure in it. */
int storage_check(struct storage *storage, int result);
/* storage_check, for a result that is a number of evictions. */
int storage_count_evictions(struct storage *storage, int result);
void storage_write_uses(struct storage *storage, struct store *store, struct use_batch *batch);
/* Stores the result of a request, or says in the reply why it could not. */
void storage_keep(struct storage *storage, struct arena *arena, const struct digest *key,
                  const Wire__Request *request, Wire__Reply *reply, struct use_batch *uses);

/* For the loop's thread. */
void storage_note_use(struct storage *storage, int64_t entry_id);
/* For a hit that the client turned down. */
void storage_take_back_use(struct storage *storage, int64_t entry_id);
/* Tells `accdctl why` of a request that made no entry. */
void storage_note_event(struct storage *storage, const Stored__Event *event);
struct use_batch storage_take_uses(struct storage *storage);
/* Also frees the copies of entries that `accdctl clear` has removed. */
void storage_flush_uses(struct storage *storage, uv_loop_t *loop);
void storage_save_compiler(struct storage *storage, uv_loop_t *loop, const struct digest *name,
                           blob record);
/* 0 is none. Trims a cache that was filled under a higher one. */
void storage_set_cap(struct storage *storage, uv_loop_t *loop, uint64_t max_size);
/* If there is a `problem`, looks whether it has gone. The storage then counts as replaced. */
void storage_retry(struct storage *storage, uv_loop_t *loop);
