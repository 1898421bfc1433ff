#include "client/ask.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>

#include "base/text.h"
#include "client/direct.h"
#include "client/launch.h"
#include "protocol/decode.h"
#include "protocol/frame.h"
#include "protocol/stamps.h"

enum {
    FRESH_CONNECTION_LIMIT = 3,
    RECHECK_LIMIT = 3,
    /* After waiting for a daemon in vain, a process does without it for this long. */
    SHUN_MS = 30 * 1000,
};

static _Atomic int64_t shun_until_ms;
static _Atomic int64_t shun_system_until_ms;

/* Uses up `packed`. */
static bool manifest_holds(struct arena *arena, blob packed, const char *program_folder)
{
    const Wire__Manifest *manifest = decode_in_place(arena, &wire__manifest__descriptor, packed, 0);
    return manifest && stamps_match(AT_FDCWD, manifest) &&
           stamps_match_beside_program(program_folder, manifest);
}

static bool compiler_holds(struct arena *arena, blob record)
{
    const Wire__Compiler *compiler = message_unpack(arena, &wire__compiler__descriptor, record);
    return compiler && manifest_holds(arena, compiler->manifest, "");
}

/* Returns 1 if the reply's stamps match this process's files, 0 if not, or a negative errno. */
static int exchange(struct call *call, const Wire__Request *request, Wire__Reply **ret)
{
    struct arena *arena = call->arena;
    struct connection *connection = call->connection;
    int r = call_send(call, request, SILENCE_LIMIT_MS);
    if (r < 0)
        return r;
    /* The compiler is most likely the same as last time, so it is checked while the daemon works.
     */
    const bool last_holds = connection->compiler.len > 0 &&
                            blob_equals(connection->toolchain, request->toolchain) &&
                            compiler_holds(arena, connection->compiler);
    r = frame_receive_unless(call->cancellation, arena, connection->fd, &wire__reply__descriptor,
                             SILENCE_LIMIT_MS, ret);
    if (r < 0)
        return r;
    const blob compiler = (*ret)->compiler;
    const bool is_checked = last_holds && blob_equals(compiler, connection->compiler);
    connection_remember(connection, request->toolchain, compiler);
    connection_put_idle(connection);
    call->connection = NULL;
    return (is_checked || compiler_holds(arena, compiler)) &&
           manifest_holds(arena, (*ret)->manifest, request->program_folder);
}

static const char *describe(int error)
{
    switch (error) {
    case -ETIMEDOUT:
        return "it does not answer";
    case -EPROTONOSUPPORT:
        return "it is another version of accd";
    case -EPERM:
        return "the socket or its folder is not this user's alone";
    case -ECONNRESET:
    case -EPIPE:
        return "it hangs up; it serves only its own user and mount namespace";
    case -ENOEXEC:
        return "it failed to start (run accd to see why)";
    default:
        return strerror(-error);
    }
}

/* A daemon may have exited, or be exiting, at any moment. */
static int exchange_with_retries(struct call *call, int (*connect)(struct call *, const char **),
                                 const Wire__Request *request, Wire__Reply **ret,
                                 const char **ret_path)
{
    int r = -ECONNRESET;
    for (int fresh = 0; (r == -ECONNRESET || r == -EPIPE) && fresh < FRESH_CONNECTION_LIMIT;) {
        call->connection = connection_take_idle();
        fresh += !call->connection;
        r = call->connection ? 0 : connect(call, ret_path);
        if (call->connection)
            r = exchange(call, request, ret);
        call_end(call);
    }
    return r;
}

const char *ask_daemon(struct call *call, const Wire__Request *request, Wire__Reply **ret)
{
    const int64_t now_ms = monotonic_ms();
    if (now_ms < shun_until_ms)
        return "the daemon did not answer a moment ago";
    const char *path = "its socket";
    int r = -ENOENT;
    const bool tries_system = call->settings->suits_system && now_ms >= shun_system_until_ms;
    if (tries_system)
        r = exchange_with_retries(call, launch_connect_to_system, request, ret, &path);
    if (r < 0 && r != -ECANCELED && tries_system)
        shun_system_until_ms = monotonic_ms() + SHUN_MS;
    if (r < 0 && r != -ECANCELED)
        r = exchange_with_retries(call, launch_connect, request, ret, &path);
    if (r == -ETIMEDOUT)
        shun_until_ms = monotonic_ms() + SHUN_MS;
    if (r < 0)
        return arena_printf(call->arena, "cannot use the daemon at %s: %s", path, describe(r));
    call->reply_holds = r > 0;
    return *ret && (*ret)->origin != WIRE__ORIGIN__UNAVAILABLE
               ? NULL
               : "the daemon could not run a worker";
}

const char *ask_daemon_until_it_holds(struct call *call, Wire__Request request, Wire__Reply **ret)
{
    if (call->settings->disable)
        return "ACCD_DISABLE is set";
    for (int rechecks = 0; rechecks < RECHECK_LIMIT; rechecks++) {
        const char *why = ask_daemon(call, &request, ret);
        if (why || call->reply_holds)
            return why;
        request.rejected = *ret;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): without a reply, there is a `why` */
        (*ret)->result = (*ret)->manifest = (*ret)->compiler = blob_of(NULL, 0);
    }
    return "the daemon does not see the files as this process does";
}

Wire__Reply *ask(struct call *call, Wire__Request request)
{
    Wire__Reply *reply = NULL;
    const char *why = ask_daemon_until_it_holds(call, request, &reply);
    if (why || !reply)
        return direct_ask(call, &request, why);
    if (!reply->no_compiler)
        return reply;
    /* What keeps the daemon from loading a compiler may not apply to this process. */
    Wire__Reply *own = direct_ask(call, &request, reply->failure);
    return *own->failure ? reply : own;
}

Wire__Result *ask_take_result(struct arena *arena, const Wire__Reply *reply)
{
    return decode_in_place(arena, &wire__result__descriptor, reply->result, 0);
}

const char *ask_prepare_compile(struct call *call, Wire__Request *ret)
{
    *ret = (Wire__Request)WIRE__REQUEST__INIT;
    ret->kind = WIRE__REQUEST__KIND__COMPILE;
    ret->time_limit_ms = call->settings->time_limit;
    ret->memory_limit = call->settings->memory_limit;
    char folder[PATH_MAX];
    if (getcwd(folder, sizeof folder))
        ret->folder = arena_strdup(call->arena, folder);
    else if (errno != ENOENT) /* a deleted folder holds no headers, so it needs no name */
        return arena_printf(call->arena, "cannot name the working folder: %s", strerror(errno));
    return NULL;
}

uint64_t ask_counter(const Wire__Reply *stats, const char *name)
{
    for (size_t i = 0; i < stats->n_counters; i++)
        if (equals(stats->counters[i]->name, name))
            return stats->counters[i]->value;
    return 0;
}
