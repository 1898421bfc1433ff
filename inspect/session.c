#include "inspect/session.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/files.h"
#include "cache/location.h"
#include "cache/schema.h"
#include "client/ask.h"

enum { BACKLOG_PATIENCE_MS = 2500, BACKLOG_POLL_US = 1000 };

static struct session session;
static bool is_other_folder;

/* The daemon puts off writing hits and bypasses, and a command must see those before it. */
static const char *ask_for_stats(struct call *call)
{
    Wire__Request request = WIRE__REQUEST__INIT;
    request.kind = WIRE__REQUEST__KIND__STATS;
    uint64_t awaited = UINT64_MAX;
    for (const int64_t deadline = monotonic_ms() + BACKLOG_PATIENCE_MS;; usleep(BACKLOG_POLL_US)) {
        Wire__Reply *reply = NULL;
        const char *problem = ask_daemon(call, &request, &reply);
        if (problem)
            return problem;
        session.daemon = reply;
        const Stored__Backlog *backlog =
            message_unpack(&lasting, &stored__backlog__descriptor, reply->findings);
        if (backlog && backlog->queued < awaited)
            awaited = backlog->queued;
        if (!backlog || backlog->finished >= awaited || monotonic_ms() >= deadline)
            return NULL;
    }
}

static int find_folder(struct call *call)
{
    const char *problem = ask_for_stats(call);
    const Wire__Reply *daemon = session.daemon;
    if (!daemon) {
        session.max_size = session.settings->max_size;
        warn_user("%s", problem);
        return location_choose(&lasting, session.settings, &session.folder);
    }
    session.max_size = ask_counter(daemon, "max_bytes");
    const char *named;
    if (session.settings->cache_dir && !daemon->is_system_service) {
        location_choose(&lasting, session.settings, &named);
        is_other_folder =
            !equals(path_resolved(&lasting, named) ?: named,
                    path_resolved(&lasting, daemon->cache_folder) ?: daemon->cache_folder);
    }
    if (is_other_folder)
        warn_user("the daemon at ACCD_SOCKET keeps its cache in %s, not in %s",
                  daemon->cache_folder, session.settings->cache_dir);
    return location_prepare(session.folder = daemon->cache_folder);
}

/* By this process or by the daemon that it started. Renaming a file sets its change time. */
static bool was_set_aside_since(int64_t start_ns)
{
    struct stat aside;
    return stat(formatted("%s/" SCHEMA_ASIDE_NAME, session.folder), &aside) == 0 &&
           timespec_ns(aside.st_ctim) >= start_ns;
}

const struct session *session_open(void)
{
    if (session.settings)
        return &session;
    struct call call;
    const char *problem = call_begin(&call, &lasting);
    if (problem)
        fail("%s", problem);
    session.settings = call.settings;
    const int64_t start_ns = clock_ns(CLOCK_REALTIME_COARSE);
    int r = find_folder(&call);
    session.is_folder_usable = r == 0;
    if (session.max_size == 0)
        session.max_size = UINT64_MAX;
    if (r == 0 && (r = schema_prepare(session.folder)) == 0)
        r = store_open(session.folder, LOCK_PATIENCE_MS, &session.store);
    if ((session.has_set_aside = r == 0 && was_set_aside_since(start_ns)))
        warn_user("the database in %s was malformed, so a new one starts empty", session.folder);
    if ((session.error = r) < 0)
        session.problem =
            formatted("cannot use the cache in %s: %s", session.folder, schema_describe(r));
    return &session;
}

struct store *session_need_store(void)
{
    if (!session_open()->store)
        fail("%s; put that right, or choose another folder with ACCD_CACHE_DIR", session.problem);
    return session.store;
}

void session_need_own_folder(void)
{
    session_open();
    if (is_other_folder)
        fail("nothing was removed; unset ACCD_SOCKET or ACCD_CACHE_DIR, to say which cache you "
             "mean");
}

void session_close(void)
{
    if (session.store)
        store_close(session.store);
    session.store = NULL;
}

int must(int result)
{
    if (result >= 0)
        return result;
    fail("cannot use the cache in %s: %s%s", session.folder, schema_describe(result),
         result == -EUCLEAN  ? "; run 'accdctl verify --repair'"
         : result == -EBUSY  ? "; another process holds its lock, so try again"
         : result == -ENOSPC ? "; free some space, or run 'accdctl clear'"
                             : "");
}
