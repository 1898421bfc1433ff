#include "client/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/wait.h>

#include "base/install.h"
#include "base/text.h"
#include "protocol/endpoint.h"
#include "protocol/frame.h"

enum { FIRST_PAUSE_US = 200, LONGEST_PAUSE_US = 20000 };

static bool may_come_right(int error)
{
    return error == -ENOENT || error == -ECONNREFUSED || error == -EAGAIN || error == -EINTR;
}

static char **daemon_environment(struct arena *arena)
{
    string_list variables = {0};
    PUSH(arena, variables, "UV_THREADPOOL_SIZE=4");
    for (char **variable = environ; variable && *variable; variable++)
        if (!starts_with(*variable, "LD_PRELOAD=") && !starts_with(*variable, "UV_"))
            PUSH(arena, variables, *variable);
    return (char **)variables.items;
}

/* Returns 0 while there is hope. */
static int check_starter(struct call *call)
{
    int status = 0;
    if (waitpid(call->child, &status, WNOHANG) == 0)
        return 0;
    call->child = 0;
    return status == 0 ? 0 : -ENOEXEC;
}

/* The daemon's own lock settles any race. This one only spares a node from starting a daemon for
 * each of its ranks. */
static int start_and_connect(struct call *call, const char *path)
{
    char *arguments[] = {(char *)install_path(call->arena, INSTALLED_DAEMON), "--detach",
                         "--socket", (char *)path, NULL};
    char **environment = daemon_environment(call->arena);
    AUTO_CLOSE const int turn = open(arena_printf(call->arena, "%s" ENDPOINT_START_SUFFIX, path),
                                     O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (turn < 0)
        return -errno;
    const int64_t deadline = monotonic_ms() + SILENCE_LIMIT_MS;
    int r;
    for (unsigned pause = FIRST_PAUSE_US;; pause += pause < LONGEST_PAUSE_US ? pause / 8 : 0) {
        const bool is_our_turn = flock(turn, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
        if (!may_come_right(r = endpoint_connect(path)))
            break;
        if (monotonic_ms() >= deadline)
            r = -ETIMEDOUT;
        else if (call->child > 0)
            r = check_starter(call);
        else
            r = is_our_turn ? call_spawn(call, arguments, environment, -1) : 0;
        if (r < 0)
            break;
        usleep(pause);
    }
    /* Closing is not enough if another thread has forked meanwhile. */
    flock(turn, LOCK_UN);
    if (call->child > 0 && check_starter(call) == 0 && call->child > 0)
        kill(call->child, SIGKILL);
    call_end(call);
    return r;
}

static int keep_connection(struct call *call, int fd)
{
    if (fd < 0)
        return fd;
    call->connection = connection_new(fd);
    return call->connection ? 0 : -ENOMEM;
}

int launch_connect_to_system(struct call *call, const char **ret_path)
{
    return keep_connection(call,
                           endpoint_connect_to_system(*ret_path = call->settings->system_socket));
}

int launch_connect(struct call *call, const char **ret_path)
{
    int r = endpoint_path(call->arena, call->settings, ret_path);
    if (r == 0 && may_come_right(r = endpoint_connect(*ret_path)))
        r = start_and_connect(call, *ret_path);
    return keep_connection(call, r);
}
