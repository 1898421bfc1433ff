/* accd-cc: runs GCC with accd-cc itself as the wrapper of each of GCC's programs. */
#include <stdio.h>
#include <stdlib.h>

#include "base/install.h"
#include "wrapper/command.h"
#include "wrapper/failure.h"
#include "wrapper/frontend.h"
#include "wrapper/stages.h"

enum { USAGE_ERROR = 2 };

/* In argp's layout, from which the manual page and the shells' completion are made. */
static const char help[] =
    "Usage: accd-cc [OPTION...] COMPILER [ARGUMENT...]\n"
    "Runs gcc, g++ or gfortran with OpenACC's bind and device_type clauses.\n"
    "Inputs that end in .cu are embedded as device source. Use it for compiles and\n"
    "for links. A command with no -fopenacc, -fopenmp or .cu input runs unchanged.\n\n"
    "      --device-option=OPTION  At the link, an option with which NVRTC compiles\n"
    "                              the device sources; may be repeated\n"
    "      --version               Print program version\n"
    "  -h, --help                  Give this help list\n\n"
    "Examples:\n"
    "  accd-cc gcc -O2 -fopenacc -foffload=nvptx-none main.c fast.cu -o main\n"
    "  make CC='accd-cc gcc' CXX='accd-cc g++' FC='accd-cc gfortran'\n\n"
    "Exit status: 1 if a binding is wrong, 2 on wrong usage, or else the compiler's.\n";

/* They reach cc1 as C, so that GCC names their objects and dependency files as it does any other's.
 */
static bool present_device_sources(const struct command *given, struct command *ret)
{
    const char *asked = "none";
    const char *current = asked;
    bool has_one = false;
    *ret = (struct command){given->arena, given->program};
    FOR_EACH(argument, given->arguments) {
        if (argument->option && starts_with(argument->option, "-x"))
            current = asked = argument->value ? argument->value : argument->option + strlen("-x");
        const bool is_device_source =
            !argument->option && frontend_is_device_source(argument->value);
        const char *needed = is_device_source ? "c" : asked;
        if (!argument->option && !equals(needed, current))
            command_add(ret, "-x", current = needed);
        has_one |= is_device_source;
        command_add(ret, argument->option, argument->value);
    }
    return has_one;
}

static _Noreturn void run_compiler(struct arena *arena, char **words)
{
    const struct command given = command_parse(
        arena, words,
        FRONTEND_VALUED_OPTIONS
        " -wrapper -x -l -L -B -T -u -z -e -specs -Xlinker -Xassembler -Xpreprocessor --sysroot");
    struct command command;
    const bool has_device_source = present_device_sources(&given, &command);
    /* A launcher also starts `ar`, and compiles of plain files. */
    if (!has_device_source && !command_has(&given, "-fopenacc -fopenmp"))
        command_exec_words(words);
    const char *self = install_path(arena, "bin/accd-cc");
    if (command_has(&given, "-wrapper"))
        fail(USAGE_ERROR, "-wrapper cannot be used, since accd-cc needs it");
    if (strchr(self, ','))
        fail(EXIT_FAILURE, "GCC cannot start %s, which has a comma in its name", self);
    /* Otherwise response files stay as they are: they may be too long for a command line. */
    if (!has_device_source) {
        command.arguments.count = 0;
        for (char **word = words + 1; *word; word++)
            command_add(&command, NULL, *word);
    }
    command_add(&command, "-wrapper", arena_printf(arena, "%s," STAGE_OPTION, self));
    command_exec(&command);
}

static int run_stage(struct arena *arena, char **words)
{
    const char *program = basename(words[0]);
    if (is_one_of(program, "cc1 cc1plus"))
        return c_stage_run(arena, words);
    if (equals(program, "f951"))
        return fortran_stage_run(arena, words);
    if (equals(program, "collect2"))
        return link_stage_run(arena, words);
    command_exec_words(words);
}

int main(int argc, char **argv)
{
    static struct arena arena;
    if (argc > 2 && equals(argv[1], STAGE_OPTION))
        return run_stage(&arena, argv + 2);
    if (argc > 3 && equals(argv[1], DEVICE_STAGE_OPTION))
        return device_stage_run(&arena, argv[2], argv + 3);

    string_list device_options = {0};
    char **word = argv + (argc > 0);
    for (; *word && **word == '-'; word++) {
        if (is_one_of(*word, "--help -h --version"))
            return fputs(equals(*word, "--version") ? "accd-cc " ACCD_VERSION "\n" : help,
                         stdout) == EOF;
        if (!starts_with(*word, "--device-option="))
            fail(USAGE_ERROR,
                 "unknown option '%s'; name the compiler first, as in 'accd-cc gcc %s'", *word,
                 *word);
        PUSH(&arena, device_options, strchr(*word, '=') + 1);
    }
    if (!*word)
        fail(USAGE_ERROR, "name a compiler, such as gcc; see accd-cc --help");
    setenv(DEVICE_OPTIONS_VARIABLE, string_join(&arena, &device_options, "\n"), 1);
    run_compiler(&arena, word);
}
