/* The command line of GCC or one of its programs. */
#pragma once

#include "base/text.h"

/* An input has only a value. An option has one if that is a word of its own. */
struct argument {
    const char *option;
    const char *value;
};

struct command {
    struct arena *arena;
    const char *program;
    VECTOR(struct argument) arguments;
};

/* Reads response files too. `valued` lists the options that take the next word. */
struct command command_parse(struct arena *arena, char **words, const char *valued);
/* A copy without the options in a list of words. */
struct command command_without(const struct command *command, const char *options);
/* A copy with `input` in place of every input. */
struct command command_with_input(const struct command *command, const char *input);
void command_add(struct command *command, const char *option, const char *value);

bool command_has(const struct command *command, const char *options);
/* The values of an option, whether or not they are joined to it. */
string_list command_values(const struct command *command, const char *option);
/* The last of them, or NULL. */
const char *command_value(const struct command *command, const char *option);
/* The first input, or NULL. */
const char *command_input(const struct command *command);

/* Descriptors for the child's standard streams; 0 leaves one as it is. */
struct streams {
    int input, output, error;
};

/* Returns its exit status. If a signal ends it, the same ends this process. */
int command_run(const struct command *command, struct streams streams);
/* Keeps its standard error in `said`, and ends it as soon as that has the unwanted text. */
bool command_succeeds_without_saying(const struct command *command, struct streams streams,
                                     const char *unwanted, struct text *said);
_Noreturn void command_exec(const struct command *command);
_Noreturn void command_exec_words(char **words);
