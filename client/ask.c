#include "client/ask.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/install.h"
#include "base/text.h"
#include "client/launch.h"
#include "client/pool.h"
#include "protocol/frame.h"
#include "protocol/stamps.h"
#include "protocol/worker_start.h"

enum {
    FRESH_CONNECTION_LIMIT = 3,
    RECHECK_LIMIT = 3,
    /* After waiting for a daemon in vain, a process does without it for this long. */
    SHUN_MS = 30 * 1000,
};

static _Atomic int64_t shun_until_ms;

static int exchange(struct call *call, blob request, const ProtobufCMessageDescriptor *reply_type,
                    int patience_ms, void *ret)
{
    const int r = frame_send(call->socket_fd, request, patience_ms);
    return r < 0 ? r : frame_receive(call->arena, call->socket_fd, reply_type, patience_ms, ret);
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
    case -ENOEXEC:
        return "it failed to start (run accd to see why)";
    default:
        return strerror(-error);
    }
}

const char *ask_daemon(struct call *call, const Wire__Request *request, Wire__Reply **ret)
{
    if (monotonic_ms() < shun_until_ms)
        return "the daemon did not answer a moment ago";
    const blob packed = message_pack(call->arena, &request->base);
    const char *path = "its socket";
    int r = -ECONNRESET;
    /* A daemon may have exited, or be exiting, at any moment. */
    for (int fresh = 0; (r == -ECONNRESET || r == -EPIPE) && fresh < FRESH_CONNECTION_LIMIT;) {
        call->socket_fd = pool_take();
        fresh += call->socket_fd < 0;
        r = call->socket_fd < 0 ? launch_connect(call, &path) : 0;
        if (r == 0)
            r = exchange(call, packed, &wire__reply__descriptor, SILENCE_LIMIT_MS, ret);
        if (r == 0)
            pool_put(take_fd(&call->socket_fd));
        call_end(call);
    }
    if (r == -ETIMEDOUT)
        shun_until_ms = monotonic_ms() + SHUN_MS;
    if (r < 0)
        return arena_printf(call->arena, "cannot use the daemon at %s: %s", path, describe(r));
    return (*ret)->origin == WIRE__ORIGIN__UNAVAILABLE ? "the daemon could not run a worker" : NULL;
}

static int start_worker(struct call *call, blob toolchain, Wire__Compiler **ret)
{
    struct arena *arena = call->arena;
    char *arguments[] = {(char *)install_path(arena, INSTALLED_WORKER), NULL};
    char **environment =
        worker_environment(arena, message_unpack(arena, &wire__toolchain__descriptor, toolchain));
    Wire__Start start = worker_start_message(arena, toolchain);
    start.once = true;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    call->socket_fd = ends[0];
    const int r = call_spawn(call, arguments, environment, ends[1]);
    close(ends[1]);
    return r < 0 ? r
                 : exchange(call, message_pack(arena, &start.base), &wire__compiler__descriptor, 0,
                            ret);
}

/* The worker enforces its own limits, so there is no need of heartbeats. */
static Wire__Reply *ask_worker(struct call *call, const Wire__Request *request, const char *why)
{
    struct arena *arena = call->arena;
    Wire__Reply *reply = ARENA_NEW(arena, Wire__Reply, 1);
    wire__reply__init(reply);
    Wire__Compiler *compiler = NULL;
    int r = start_worker(call, request->toolchain, &compiler);
    if (r == 0 && *compiler->failure) {
        reply->failure = compiler->failure;
        reply->no_compiler = true;
    } else if (r == 0 && request->kind == WIRE__REQUEST__KIND__DESCRIBE) {
        reply->compiler = message_pack(arena, &compiler->base);
    } else if (r == 0) {
        r = exchange(call, message_pack(arena, &request->base), &wire__reply__descriptor, 0,
                     &reply);
    }
    /* A fork in another thread may hold the socket open, and the worker waits for its end. */
    if (call->socket_fd >= 0)
        shutdown(call->socket_fd, SHUT_RDWR);
    const int status = call_end(call);
    if (r < 0)
        reply->failure =
            arena_printf(arena, "%s failed: %s", install_path(arena, INSTALLED_WORKER),
                         WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : strerror(-r));
    reply->origin = WIRE__ORIGIN__BYPASS;
    reply->note = (char *)why;
    return reply;
}

static bool manifest_holds(struct arena *arena, blob packed)
{
    const Wire__Manifest *manifest = message_unpack(arena, &wire__manifest__descriptor, packed);
    return manifest && stamps_match(AT_FDCWD, manifest);
}

static bool reply_holds(struct arena *arena, const Wire__Reply *reply)
{
    const Wire__Compiler *compiler =
        message_unpack(arena, &wire__compiler__descriptor, reply->compiler);
    return compiler && manifest_holds(arena, compiler->manifest) &&
           manifest_holds(arena, reply->manifest);
}

Wire__Reply *ask(struct call *call, Wire__Request request)
{
    const char *why = call->settings->disable ? "ACCD_DISABLE is set" : NULL;
    for (int rechecks = 0; !why; rechecks++) {
        Wire__Reply *reply = NULL;
        why = rechecks < RECHECK_LIMIT ? ask_daemon(call, &request, &reply)
                                       : "the daemon does not see the files as this process does";
        if (why)
            break;
        if (reply_holds(call->arena, reply))
            return reply;
        reply->result = reply->manifest = reply->compiler = blob_of(NULL, 0);
        request.rejected = reply;
    }
    return ask_worker(call, &request, why);
}
