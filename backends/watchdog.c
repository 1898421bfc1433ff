#include "backends/watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "base/files.h"
#include "protocol/frame.h"

/* Long enough to read a toolkit from a busy network file system. */
enum { LOAD_LIMIT_MS = 60 * 1000 };

static _Noreturn void watch(pid_t group, int done_fd, const char *folder)
{
    setpgid(0, 0);
    signal(SIGTERM, SIG_IGN); /* a service or a job is stopped by signalling all its processes */
    struct pollfd events[] = {{done_fd, POLLIN, 0}, {WORKER_CONTROL_FD, POLLRDHUP, 0}};
    TEMP_FAILURE_RETRY(poll(events, COUNT_OF(events), LOAD_LIMIT_MS));
    if (!events[0].revents)
        kill(-group, SIGKILL);
    folder_remove(folder);
    _exit(EXIT_SUCCESS);
}

struct watchdog watchdog_start(const char *folder)
{
    const pid_t group = getpid();
    setpgid(0, 0);
    int done[2];
    const pid_t process = pipe2(done, O_CLOEXEC) == 0 ? fork() : -1;
    if (process < 0) {
        const int error = errno;
        folder_remove(folder);
        return (struct watchdog){-error, -1};
    }
    close(done[process == 0 ? 1 : 0]);
    if (process == 0)
        watch(group, done[0], folder);
    return (struct watchdog){process, done[1]};
}

void watchdog_stop(struct watchdog watchdog)
{
    close(watchdog.done_fd);
    TEMP_FAILURE_RETRY(waitpid(watchdog.process, NULL, 0));
}
