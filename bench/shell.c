#include "bench/shell.h"

#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "base/files.h"

bool command_succeeds(const char *command)
{
    return system(command) == 0;
}

const char *command_output(struct arena *arena, const char *command)
{
    FILE *pipe = popen(command, "re");
    if (!pipe)
        return NULL;
    struct text output = {.arena = arena};
    fd_read_all(fileno(pipe), SIZE_MAX, &output);
    if (pclose(pipe) != 0)
        return NULL;
    const char *text = text_string(&output);
    return arena_copy(arena, text, output.length - ends_with(text, "\n"));
}

void program_run(const char *const *arguments)
{
    pid_t child;
    int status;
    if (posix_spawnp(&child, arguments[0], NULL, NULL, (char **)arguments, environ) ||
        waitpid(child, &status, 0) < 0 || status != 0)
        errx(EXIT_FAILURE, "%s failed", arguments[0]);
}
