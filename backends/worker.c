/* accd-worker: loads one compiler, and then forks a supervisor for each socket that it is handed.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>

#include "backends/scratch.h"
#include "backends/supervisor.h"
#include "protocol/frame.h"

static _Noreturn void serve_as_parent(const struct compiler *compiler)
{
    signal(SIGCHLD, SIG_IGN);
    /* In a process of its own, since a shared /tmp can take long to list. */
    if (fork() == 0) {
        close(WORKER_CONTROL_FD);
        scratch_remove_abandoned(compiler->temporary_folder);
        _exit(EXIT_SUCCESS);
    }
    int alive[2];
    if (pipe2(alive, O_CLOEXEC) < 0)
        _exit(EXIT_FAILURE);

    for (int fd; (fd = descriptor_receive(WORKER_CONTROL_FD)) >= 0; close(fd)) {
        if (fork() != 0)
            continue;
        close(WORKER_CONTROL_FD);
        close(alive[1]);
        supervisor_serve(compiler, fd, alive[0]);
        break;
    }
    /* Not exit: a vendor's destructors are slow, and may hang in a forked process. */
    _exit(EXIT_SUCCESS);
}

int main(void)
{
    static struct arena arena;
    closefrom(WORKER_CONTROL_FD + 1);
    const Wire__Start *start;
    if (fcntl(WORKER_CONTROL_FD, F_SETFD, FD_CLOEXEC) < 0 ||
        frame_receive(&arena, WORKER_CONTROL_FD, &wire__start__descriptor, 0, &start) < 0)
        errx(EXIT_FAILURE, "this program is only for accd to start");

    const struct compiler compiler = compiler_load(&arena, start);

    const int r = frame_send(WORKER_CONTROL_FD, message_pack(&arena, &compiler.record.base), 0);
    if (r < 0 || *compiler.record.failure || !compiler.backend)
        _exit(EXIT_SUCCESS);
    if (!start->once)
        serve_as_parent(&compiler);
    supervisor_serve(&compiler, WORKER_CONTROL_FD, -1);
    _exit(EXIT_SUCCESS);
}
