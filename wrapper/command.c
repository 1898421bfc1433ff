#include "wrapper/command.h"

#include <errno.h>
#include <fcntl.h>
#include <libiberty/libiberty.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "cli/relay.h"
#include "wrapper/failure.h"

enum { CANNOT_RUN = 127 };

struct command command_parse(struct arena *arena, char **words, const char *valued)
{
    int count = countargv(words);
    char **expanded = words;
    expandargv(&count, &expanded);
    struct command command = {arena, words[0]};
    for (int i = 1; i < count; i++) {
        const char *word = arena_strdup(arena, expanded[i]);
        if (word[0] != '-' || !word[1])
            command_add(&command, NULL, word);
        else
            command_add(&command, word,
                        is_one_of(word, valued) && i + 1 < count
                            ? arena_strdup(arena, expanded[++i])
                            : NULL);
    }
    if (expanded != words)
        freeargv(expanded);
    return command;
}

void command_add(struct command *command, const char *option, const char *value)
{
    PUSH(command->arena, command->arguments, (struct argument){option, value});
}

struct command command_without(const struct command *command, const char *options)
{
    struct command copy = {command->arena, command->program};
    FOR_EACH(argument, command->arguments)
        if (!argument->option || !is_one_of(argument->option, options))
            command_add(&copy, argument->option, argument->value);
    return copy;
}

struct command command_with_input(const struct command *command, const char *input)
{
    struct command copy = command_without(command, "");
    FOR_EACH(argument, copy.arguments)
        argument->value = argument->option ? argument->value : input;
    return copy;
}

bool command_has(const struct command *command, const char *options)
{
    FOR_EACH(argument, command->arguments)
        if (argument->option && is_one_of(argument->option, options))
            return true;
    return false;
}

string_list command_values(const struct command *command, const char *option)
{
    string_list values = {0};
    FOR_EACH(argument, command->arguments)
        if (argument->option && starts_with(argument->option, option) &&
            (!argument->value || equals(argument->option, option)))
            PUSH(command->arena, values,
                 argument->value ? argument->value : argument->option + strlen(option));
    return values;
}

const char *command_value(const struct command *command, const char *option)
{
    const string_list values = command_values(command, option);
    return values.count > 0 ? values.items[values.count - 1] : NULL;
}

const char *command_input(const struct command *command)
{
    FOR_EACH(argument, command->arguments)
        if (!argument->option)
            return argument->value;
    return NULL;
}

void command_exec_words(char **words)
{
    execvp(words[0], words);
    fail(CANNOT_RUN, "cannot run %s: %s", words[0], strerror(errno));
}

void command_exec(const struct command *command)
{
    string_list words = {0};
    PUSH(command->arena, words, command->program);
    FOR_EACH(argument, command->arguments) {
        if (argument->option)
            PUSH(command->arena, words, argument->option);
        if (argument->value)
            PUSH(command->arena, words, argument->value);
    }
    command_exec_words((char **)words.items);
}

static pid_t start(const struct command *command, struct streams streams)
{
    const pid_t child = fork();
    if (child < 0)
        fail(EXIT_FAILURE, "cannot start %s: %s", command->program, strerror(errno));
    if (child > 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const int wanted[] = {streams.input, streams.output, streams.error};
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (wanted[fd])
            dup2(wanted[fd], fd);
    command_exec(command);
}

static int finish(pid_t child)
{
    int status = W_EXITCODE(EXIT_FAILURE, 0);
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return status;
}

int command_run(const struct command *command, struct streams streams)
{
    return relay_end_as(finish(start(command, streams)));
}

bool command_succeeds_without_saying(const struct command *command, struct streams streams,
                                     const char *unwanted, struct text *said)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        fail(EXIT_FAILURE, "cannot start %s: %s", command->program, strerror(errno));
    streams.error = ends[1];
    const pid_t child = start(command, streams);
    close(ends[1]);
    for (ssize_t got;
         (got = TEMP_FAILURE_RETRY(read(ends[0], text_reserve(said, PIPE_BUF), PIPE_BUF))) > 0;) {
        const size_t searched =
            said->length > strlen(unwanted) ? said->length - strlen(unwanted) : 0;
        text_commit(said, (size_t)got);
        if (strstr(said->data + searched, unwanted))
            kill(child, SIGKILL);
    }
    close(ends[0]);
    return finish(child) == 0;
}
