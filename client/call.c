#include "client/call.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "protocol/frame.h"

static struct settings settings;
static const char *settings_problem;

static void load_settings(void)
{
    static struct arena arena;
    static jmp_buf on_exhausted;
    arena.on_exhausted = &on_exhausted;
    if (setjmp(on_exhausted))
        settings_problem = "out of memory while reading the settings";
    else
        settings_problem = settings_load(&arena, &settings);
}

const char *call_begin(struct call *call, struct arena *arena)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_settings);
    *call = (struct call){.arena = arena, .settings = &settings};
    return settings_problem;
}

int call_send(const struct call *call, const Wire__Request *request, int patience_ms)
{
    Wire__JobOfRequest rest = WIRE__JOB_OF_REQUEST__INIT;
    rest.job = request->kind == WIRE__REQUEST__KIND__COMPILE ? call->job : NULL;
    return frame_send_messages(call->arena, call->connection->fd,
                               (const ProtobufCMessage *[]){&request->base, &rest.base, NULL},
                               patience_ms);
}

int call_end(struct call *call)
{
    if (call->connection) {
        /* A fork in another thread may hold the socket open, and the other side waits for its end.
         */
        shutdown(call->connection->fd, SHUT_RDWR);
        connection_close(call->connection);
    }
    call->connection = NULL;
    int status = 0;
    /* This fails harmlessly if the program ignores SIGCHLD or reaps every child itself. */
    if (call->child > 0)
        TEMP_FAILURE_RETRY(waitpid(call->child, &status, 0));
    call->child = 0;
    return status;
}

int call_spawn(struct call *call, char *const *arguments, char *const *environment, int control_fd)
{
    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);

    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (!error && control_fd >= 0)
        error = posix_spawn_file_actions_adddup2(&actions, control_fd, WORKER_CONTROL_FD);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && !error; fd++)
        error = posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    if (!error)
        error =
            posix_spawn(&call->child, arguments[0], &actions, &attributes, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return -error;
}
