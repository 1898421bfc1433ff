#include "backends/command.h"

#include <errno.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "backends/recorder.h"
#include "base/files.h"
#include "base/install.h"

static char **recorded_environment(const struct build *build)
{
    struct arena *arena = build->arena;
    string_list variables = {0};
    for (char **variable = environ; *variable; variable++)
        PUSH(arena, variables, *variable);
    if (build->trace_log) {
        /* LD_PRELOAD cannot hold a path with a space in it, as accd's own may be. */
        const char *link = scratch_path(arena, build->scratch, "recorder.so");
        if (symlink(install_path(arena, INSTALLED_RECORDER), link) < 0 && errno != EEXIST)
            unlink(build->trace_log);
        PUSH(arena, variables, arena_printf(arena, "LD_PRELOAD=%s", link));
        PUSH(arena, variables, arena_printf(arena, RECORDER_LOG_VARIABLE "=%s", build->trace_log));
    }
    return (char **)variables.items;
}

bool command_run(struct build *build, const string_list *command, struct text *output)
{
    AUTO_CLOSE const int output_fd = memfd_create("output", MFD_CLOEXEC);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO);
    pid_t child = 0;
    int error = output_fd < 0 ? errno
                              : posix_spawn(&child, command->items[0], &actions, NULL,
                                            (char **)command->items, recorded_environment(build));
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    if (!error && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        error = errno;
    if (!error)
        error = -fd_read_from_start(output_fd, output);
    if (error)
        build->trouble =
            arena_printf(build->arena, "cannot run %s: %s", command->items[0], strerror(error));
    else if (WIFSIGNALED(status))
        build->trouble = arena_printf(build->arena, "%s crashed: %s", command->items[0],
                                      strsignal(WTERMSIG(status)));
    return !error && status == 0;
}

string_list command_of(struct arena *arena, const char *program, const char *arguments)
{
    string_list command = {0};
    PUSH(arena, command, program);
    string_split(arena, arguments, " ", &command);
    return command;
}

const char *command_input(struct build *build, const char *name, const char *text)
{
    const char *path = scratch_path(build->arena, build->scratch, name);
    const int r = file_write(path, text, strlen(text));
    if (r < 0)
        build->trouble = arena_printf(build->arena, "cannot write %s: %s", path, strerror(-r));
    return path;
}

bool command_produce(struct build *build, string_list *command, const char *name, struct text *ret)
{
    const char *path = scratch_path(build->arena, build->scratch, name);
    PUSH(build->arena, *command, "-o");
    PUSH(build->arena, *command, path);
    if (build->trouble || !command_run(build, command, &build->log))
        return false;
    if (ret)
        file_read(path, SIZE_MAX, ret);
    return true;
}
