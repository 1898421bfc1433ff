/* In place of cc1 and cc1plus. */
#include <stdlib.h>

#include "base/files.h"
#include "cli/output.h"
#include "gcc/c_source.h"
#include "wrapper/embedding.h"
#include "wrapper/includes.h"
#include "wrapper/stages.h"

enum { GUESSED_HEADER_LIMIT = 200 };

/* The object of a device source has nothing but a record. */
static int embed(const struct frontend *frontend)
{
    struct arena *arena = frontend->command.arena;
    struct command command = {arena, frontend->command.program};
    FOR_EACH(argument, frontend->command.arguments)
        if (!argument->option ||
            starts_with_any(argument->option, STRINGS("-m", "-M", "-fcf-protection")) ||
            is_one_of(argument->option, "-E -quiet -fsyntax-only"))
            command_add(&command, argument->option, argument->value);
    command_add(&command, "-nostdinc", NULL);
    string_list headers = {0};
    const Offload__Record record = embedding_collect(frontend, &headers);
    const char *text =
        arena_printf(arena, "#line 1 %s\n__asm__(%s);\n", string_literal(arena, frontend->input),
                     string_literal(arena, record_assembly(arena, &record)));
    struct text output;
    const int status = frontend_compile(frontend, command, text, &headers, &output);
    if (status == 0)
        frontend_finish(frontend, &(struct rewriting){0}, &output);
    return status;
}

/* Otherwise GCC would parse all the headers before it, only to fail. */
static bool may_have_clause(const struct frontend *frontend)
{
    struct arena *arena = frontend->command.arena;
    struct includes includes = includes_start(&frontend->command);
    struct text content = frontend->source;
    const char *path = frontend->input;
    for (size_t i = 0; !frontend_may_have_clause(arena, text_string(&content), "pragma acc"); i++) {
        includes_rename(&includes, path_folder(arena, path), content.data, "");
        if (i == includes.headers.count || i == GUESSED_HEADER_LIMIT)
            return false;
        content = (struct text){.arena = arena};
        file_read(path = includes.headers.items[i].path, SIZE_MAX, &content);
    }
    return true;
}

static int compile_rewritten(const struct frontend *frontend, const struct rewriting *rewriting)
{
    struct command command =
        command_without(&frontend->command, RULES_OPTIONS " -include -imacros -fdirectives-only");
    command_add(&command, "-fpreprocessed", NULL);
    FOR_EACH(option, rewriting->options)
        command_add(&command, *option, NULL);
    struct text assembly;
    const int status = frontend_compile(frontend, command, rewriting->output, NULL, &assembly);
    if (status != 0)
        return status;
    c_source_read_assembly(rewriting, assembly.data);
    frontend_finish(frontend, rewriting, &assembly);
    return EXIT_SUCCESS;
}

int c_stage_run(struct arena *arena, char **words)
{
    struct frontend frontend = frontend_start(arena, words);
    if (frontend_is_device_source(frontend.input))
        return embed(&frontend);
    if (!command_has(&frontend.command, "-fopenacc") || command_has(&frontend.command, "-E"))
        frontend_exec(&frontend);
    if (!may_have_clause(&frontend) && frontend_compiles_as_it_is(&frontend))
        return EXIT_SUCCESS;

    struct command preprocessor = command_without(&frontend.command, "--output-pch");
    if (command_has(&preprocessor, "-g3 -ggdb3"))
        command_add(&preprocessor, "-dD", NULL);
    const char *text = frontend_preprocess(&frontend, preprocessor);
    struct rewriting rewriting = frontend_start_rewriting(&frontend, text ? text : "");
    c_source_rewrite(&rewriting, equals(basename(frontend.command.program), "cc1"));
    if (!rewriting.output && rewriting.program.errors == 0)
        frontend_exec(&frontend);
    output_message(text_string(&frontend.log));
    if (rewriting.program.errors > 0)
        return EXIT_FAILURE;
    /* Each object needs records of its own. GCC passes over this file, and reads the header. */
    const char *precompiled = command_value(&frontend.command, "--output-pch");
    if (precompiled) {
        spool_write_file(precompiled + (*precompiled == '='),
                         "accd-cc does not precompile a header that has bindings.\n");
        return EXIT_SUCCESS;
    }
    return compile_rewritten(&frontend, &rewriting);
}
