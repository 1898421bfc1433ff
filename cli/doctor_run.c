#include <errno.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/files.h"
#include "cli/doctor.h"

static const char *content_of(struct arena *arena, int fd)
{
    struct text content = {.arena = arena};
    fd_read_from_start(fd, &content);
    while (content.length > 0 && content.data[content.length - 1] == '\n')
        content.length--;
    return text_string(&content);
}

struct outcome doctor_run(struct arena *arena, const char *const *arguments, const char *input)
{
    AUTO_CLOSE const int in = memfd_create("input", MFD_CLOEXEC);
    AUTO_CLOSE const int out = memfd_create("output", MFD_CLOEXEC);
    AUTO_CLOSE const int errors = memfd_create("errors", MFD_CLOEXEC);
    int error = pwrite(in, input, strlen(input), 0) < 0 ? errno : 0;
    const int streams[] = {[STDIN_FILENO] = in, [STDOUT_FILENO] = out, [STDERR_FILENO] = errors};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && !error; fd++)
        error = posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
    pid_t child = 0;
    if (!error)
        error = posix_spawnp(&child, arguments[0], &actions, NULL, (char **)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    if (error || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return (struct outcome){false, "",
                                arena_printf(arena, "cannot run %s: %s", arguments[0],
                                             strerror(error ? error : errno))};
    return (struct outcome){status == 0, content_of(arena, out),
                            WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                                : content_of(arena, errors)};
}
