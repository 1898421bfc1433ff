#include "wrapper/frontend.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/files.h"
#include "cli/output.h"

bool frontend_is_device_source(const char *path)
{
    return ends_with(path, ".cu");
}

struct frontend frontend_start(struct arena *arena, char **words)
{
    struct frontend frontend = {command_parse(arena, words, FRONTEND_VALUED_OPTIONS " -MD -MMD"),
                                .source = {arena}, .log = {arena}};
    frontend.input = command_input(&frontend.command);
    frontend.output = command_value(&frontend.command, "-o");
    frontend.output = frontend.output ? frontend.output : "-";
    struct stat status;
    if (!frontend.input || (!equals(frontend.input, "-") &&
                            (stat(frontend.input, &status) < 0 || !S_ISREG(status.st_mode) ||
                             access(frontend.input, R_OK) < 0)))
        command_exec_words(words);
    frontend.source = spool_read_file(arena, frontend.input);
    if (equals(frontend.input, "-"))
        frontend.standard_input = spool_create(arena, frontend.source.data, frontend.source.length);
    return frontend;
}

static int rewound_input(const struct frontend *frontend)
{
    if (frontend->standard_input.fd)
        lseek(frontend->standard_input.fd, 0, SEEK_SET);
    return frontend->standard_input.fd;
}

void frontend_exec(const struct frontend *frontend)
{
    dup2(rewound_input(frontend), STDIN_FILENO);
    command_exec(&frontend->command);
}

bool frontend_may_have_clause(struct arena *arena, const char *source, const char *sentinel)
{
    for (const char *at = source; (at = strcasestr(at, sentinel)); at++) {
        const char *line = arena_copy(arena, at, strcspn(at, "\n"));
        if (strcasestr(line, "bind") || strcasestr(line, "type("))
            return true;
    }
    return false;
}

/* GCC would have seen the terminal itself. */
static void keep_colours(struct command *command)
{
    const char *terminal = getenv("TERM");
    const char *asked = command_value(command, "-fdiagnostics-color");
    if (isatty(STDERR_FILENO) && terminal && !equals(terminal, "dumb") &&
        (!asked || equals(asked, "=auto")))
        command_add(command, "-fdiagnostics-color=always", NULL);
}

bool frontend_compiles_as_it_is(const struct frontend *frontend)
{
    struct command command = command_without(&frontend->command, "");
    const struct spool printed = spool_of_string(command.arena, "");
    struct text warnings = {.arena = command.arena};
    keep_colours(&command);
    /* Stopping at the first error only saves time, so a message in another language does no harm.
     */
    if (!command_succeeds_without_saying(
            &command, (struct streams){rewound_input(frontend), printed.fd}, "rror:", &warnings))
        return false;
    const struct text output = spool_read(command.arena, printed);
    fd_write_all(STDERR_FILENO, warnings.data, warnings.length);
    return fd_write_all(STDOUT_FILENO, output.data, output.length) == 0;
}

const char *frontend_preprocess(struct frontend *frontend, struct command command)
{
    const struct spool output = spool_of_string(command.arena, "");
    const struct spool warnings = spool_of_string(command.arena, "");
    command = command_without(&command, "-o -P -fsyntax-only -fdirectives-only");
    command_add(&command, "-E", NULL);
    command_add(&command, "-o", output.path);
    if (command_run(&command, (struct streams){rewound_input(frontend), .error = warnings.fd}) != 0)
        return NULL;
    text_puts(&frontend->log, spool_read(command.arena, warnings).data);
    return spool_read(command.arena, output).data;
}

/* Unless it is given -foffload, a distribution's GCC names compilers that may not be installed. */
static struct vendor_set offload_vendors(const struct command *command)
{
    const char *names = getenv("OFFLOAD_TARGET_NAMES");
    string_list targets = {0};
    string_split(command->arena, names ? names : "", ":", &targets);
    struct vendor_set vendors = {0};
    FOR_EACH(target, targets)
        if (!getenv("OFFLOAD_TARGET_DEFAULT") ||
            access(arena_printf(command->arena, "%s/accel/%s",
                                path_folder(command->arena, command->program), *target),
                   F_OK) == 0)
            vendors.has[starts_with(*target, "amdgcn") ? VENDOR_AMD : VENDOR_NVIDIA] = true;
    vendors.has[VENDOR_HOST] = !vendors.has[VENDOR_NVIDIA] && !vendors.has[VENDOR_AMD];
    return vendors;
}

struct rewriting frontend_start_rewriting(struct frontend *frontend, const char *text)
{
    return rewriting_start(&frontend->log, frontend->input, text,
                           offload_vendors(&frontend->command));
}

int frontend_compile(const struct frontend *frontend, struct command command, const char *text,
                     const string_list *also_read, struct text *ret_output)
{
    struct arena *arena = command.arena;
    const struct spool source = spool_of_string(arena, text);
    const struct spool output = spool_of_string(arena, "");
    command = command_with_input(&command, source.path);
    command = command_without(&command, "-o");
    command_add(&command, "-o", output.path);
    const struct rules rules = rules_redirect(&command, frontend->input, frontend->output);
    const int status = command_run(&command, (struct streams){0});
    *ret_output = spool_read(arena, output);
    if (status == 0)
        rules_write(arena, &rules, source.path, also_read);
    return status;
}

void frontend_finish(const struct frontend *frontend, const struct rewriting *rewriting,
                     struct text *assembly)
{
    const Offload__Record record = record_of_routines(rewriting->routines);
    if (record.n_routines > 0 && assembly->length > 0)
        text_puts(assembly, record_assembly(assembly->arena, &record));
    if (!command_has(&frontend->command, "-M -MM"))
        spool_write_file(frontend->output, assembly->data);
}
