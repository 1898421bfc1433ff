/* In place of f951. */
#include <stdlib.h>

#include "base/files.h"
#include "cli/output.h"
#include "gcc/fortran_source.h"
#include "wrapper/failure.h"
#include "wrapper/frontend.h"
#include "wrapper/stages.h"

enum { USUAL_FIXED_LINE_LENGTH = 72 };

/* Which of two options comes last, or `otherwise` if there is neither. */
static bool last_is(const struct command *command, const char *option, const char *opposite,
                    bool otherwise)
{
    FOR_EACH(argument, command->arguments)
        if (argument->option &&
            (equals(argument->option, option) || equals(argument->option, opposite)))
            otherwise = equals(argument->option, option);
    return otherwise;
}

static struct fortran_source start_source(struct frontend *frontend, const char *text)
{
    const struct command *command = &frontend->command;
    struct arena *arena = command->arena;
    const char *extension = strrchr(frontend->input, '.');
    const char *length = command_value(command, "-ffixed-line-length-");
    const size_t columns = length ? strtoul(length, NULL, 10) : USUAL_FIXED_LINE_LENGTH;
    const bool has_underscore = last_is(command, "-funderscoring", "-fno-underscoring", true);
    const bool has_second = last_is(command, "-fsecond-underscore", "-fno-second-underscore",
                                    command_has(command, "-ff2c"));
    struct fortran_source source = {
        frontend_start_rewriting(frontend, text),
        {arena,
         last_is(command, "-ffixed-form", "-ffree-form",
                 extension && is_one_of(string_normalize(arena, extension), ".f .for .ftn .fpp")),
         columns > 0 ? columns : SIZE_MAX},
        (unsigned)strtoul(basename(path_folder(arena, command->program)), NULL, 10),
        has_underscore ? "_" : "",
        !has_underscore ? ""
        : has_second    ? "__"
                        : "_",
        command_has(command, "-fpack-derived")};
    PUSH(arena, source.text.include_folders, path_folder(arena, frontend->input));
    const string_list folders = command_values(command, "-I");
    FOR_EACH(folder, folders)
        PUSH(arena, source.text.include_folders, *folder);
    return source;
}

static bool uses_preprocessor(const struct command *command)
{
    return command_value(command, "-cpp") && !command_has(command, "-nocpp -fpreprocessed");
}

/* For a source that no longer has its name or its folder. */
static struct command command_for(const struct frontend *frontend,
                                  const struct fortran_source *source)
{
    struct command command = {frontend->command.arena, frontend->command.program};
    command_add(&command, "-I", source->text.include_folders.items[0]);
    FOR_EACH(argument, frontend->command.arguments)
        command_add(&command, argument->option, argument->value);
    command_add(&command, source->text.is_fixed_form ? "-ffixed-form" : "-ffree-form", NULL);
    command_add(&command, "-fpreprocessed", NULL);
    FOR_EACH(option, source->rewriting.options)
        command_add(&command, *option, NULL);
    return command;
}

/* The real compile has written the modules, and the probe's must not replace them. */
static void ask_for_signatures(const struct frontend *frontend, struct fortran_source *source)
{
    struct arena *arena = source->text.arena;
    char *folder =
        arena_printf(arena, "%s/accd-cc-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    if (!mkdtemp(folder))
        fail(EXIT_FAILURE, "cannot create %s", folder);
    const struct command given = command_for(frontend, source);
    struct command command = {arena, given.program};
    const struct spool probe = spool_of_string(arena, source->probe);
    FOR_EACH(argument, given.arguments) {
        if (!argument->option)
            command_add(&command, NULL, probe.path);
        else if (starts_with(argument->option, "-J"))
            command_add(&command, "-I", argument->value ? argument->value : argument->option + 2);
        else if (!starts_with_any(argument->option, STRINGS("-M", "-o", "-W", "-std=", "-pedantic",
                                                            "-fdump-", "-fc-prototypes")))
            command_add(&command, argument->option, argument->value);
    }
    command_add(&command, "-J", folder);
    command_add(&command, "-o", "/dev/null");
    for (const char *const *option = STRINGS("-w", "-fsyntax-only", "-fdump-fortran-original");
         *option; option++)
        command_add(&command, *option, NULL);
    const struct spool dump = spool_of_string(arena, "");
    const struct spool messages = spool_of_string(arena, "");
    const int status =
        command_run(&command, (struct streams){.output = dump.fd, .error = messages.fd});
    folder_remove(folder);
    if (status == 0)
        fortran_source_read_dump(source, spool_read(arena, dump).data);
    else
        program_error(&source->rewriting.program, (struct place){frontend->input, 0},
                      "cannot tell the signatures of the bound routines:\n%s",
                      spool_read(arena, messages).data);
}

/* The preprocessor's line markers name the files that it has read. */
static string_list files_read(const struct frontend *frontend, const struct fortran_source *source)
{
    struct arena *arena = source->text.arena;
    string_list files = {0};
    FOR_EACH(path, source->text.included)
        PUSH(arena, files, *path);
    for (const char *at = source->rewriting.text; (at = strstr(at, "\n# 1 \"")); at++) {
        struct lexer marker =
            lexer_start(arena, arena_copy(arena, at + 1, strcspn(at + 1, "\n")), "");
        const char *path = lexer_next(&marker).place.file;
        if (!equals(path, frontend->input) && access(path, F_OK) == 0 && !ends_with(path, "//"))
            PUSH(arena, files, path);
    }
    return files;
}

static const char *read_source(struct frontend *frontend)
{
    struct arena *arena = frontend->command.arena;
    if (!uses_preprocessor(&frontend->command))
        return lexer_even_out(arena, frontend->source.data, frontend->source.length);
    const char *text =
        frontend_preprocess(frontend, command_without(&frontend->command, RULES_OPTIONS));
    return text ? lexer_even_out(arena, text, 0) : NULL;
}

int fortran_stage_run(struct arena *arena, char **words)
{
    struct frontend frontend = frontend_start(arena, words);
    const bool only_lists = command_has(&frontend.command, "-M -MM");
    if (!command_has(&frontend.command, "-fopenacc") ||
        (command_has(&frontend.command, "-E") && !only_lists))
        frontend_exec(&frontend);
    if (!frontend_may_have_clause(arena, frontend.source.data, "$acc") &&
        frontend_compiles_as_it_is(&frontend))
        return EXIT_SUCCESS;

    const char *text = read_source(&frontend);
    struct fortran_source source = start_source(&frontend, text ? text : "");
    const struct program *program = &source.rewriting.program;
    fortran_source_rewrite(&source);
    if (!source.rewriting.output && program->errors == 0)
        frontend_exec(&frontend);
    struct text assembly;
    const string_list also_read = files_read(&frontend, &source);
    int status = program->errors > 0
                     ? EXIT_FAILURE
                     : frontend_compile(&frontend, command_for(&frontend, &source),
                                        source.rewriting.output, &also_read, &assembly);
    if (status == 0 && source.probe && !only_lists)
        ask_for_signatures(&frontend, &source);
    output_message(text_string(&frontend.log));
    status = status == 0 ? program->errors > 0 : status;
    if (status == 0)
        frontend_finish(&frontend, &source.rewriting, &assembly);
    return status;
}
