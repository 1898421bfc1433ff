#include "client/direct.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/install.h"
#include "base/text.h"
#include "protocol/frame.h"
#include "protocol/worker_start.h"

/* The worker enforces its own limits, so there is no need of heartbeats. */
static int receive(struct call *call, const ProtobufCMessageDescriptor *type, void *ret)
{
    return frame_receive(call->arena, call->connection->fd, type, 0, ret);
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
    call->connection = connection_new(ends[0]);
    int r = call->connection ? call_spawn(call, arguments, environment, ends[1]) : -ENOMEM;
    close(ends[1]);
    if (r == 0)
        r = frame_send(call->connection->fd, message_pack(arena, &start.base), 0);
    return r < 0 ? r : receive(call, &wire__compiler__descriptor, ret);
}

Wire__Reply *direct_ask(struct call *call, const Wire__Request *request, const char *why)
{
    struct arena *arena = call->arena;
    Wire__Reply *reply = ARENA_NEW(arena, Wire__Reply, 1);
    wire__reply__init(reply);
    Wire__Compiler *compiler = NULL;
    int r = start_worker(call, request->toolchain, &compiler);
    if (compiler && *compiler->failure) {
        reply->failure = compiler->failure;
        reply->no_compiler = true;
    } else if (compiler && request->kind == WIRE__REQUEST__KIND__DESCRIBE) {
        reply->compiler = message_pack(arena, &compiler->base);
    } else if (compiler && (r = call_send(call, request, 0)) == 0) {
        r = receive(call, &wire__reply__descriptor, &reply);
    }
    const int status = call_end(call);
    if (r < 0)
        reply->failure =
            arena_printf(arena, "%s failed: %s", install_path(arena, INSTALLED_WORKER),
                         WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : strerror(-r));
    reply->origin = WIRE__ORIGIN__BYPASS;
    reply->note = (char *)why;
    return reply;
}
