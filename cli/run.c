/* accdctl run */
#include <argp.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/install.h"
#include "base/settings.h"
#include "cache/counters.h"
#include "cli/output.h"
#include "cli/relay.h"
#include "cli/verbs.h"

enum { OPTION_SUMMARY = 0x100, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

struct arguments {
    bool summary;
    char **command;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    (void)value;
    struct arguments *arguments = state->input;
    if (key == OPTION_SUMMARY) {
        arguments->summary = true;
    } else if (key == ARGP_KEY_ARG) {
        arguments->command = &state->argv[state->next - 1];
        state->next = state->argc;
    } else if (key == ARGP_KEY_NO_ARGS) {
        argp_error(state, "no command given");
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){
            {"summary", OPTION_SUMMARY, NULL, 0,
             "Afterwards, print the command's hits, misses, bypasses and time saved", 0},
            {0}},
    .parser = parse_option,
    .args_doc = "[--] COMMAND [ARGUMENT...]",
    .doc =
        "Runs a command with its NVRTC, hiprtc and nvJitLink calls cached.\v"
        "Example:\n  accdctl run --summary -- python train.py\n\nThe exit status is the command's.",
};

/* Last, since a sanitizer's run time insists on being first. */
static void append_to_variable(struct arena *arena, const char *name, const char *value)
{
    const char *before = getenv(name);
    if (!before || !strstr(before, value))
        setenv(name, before && *before ? arena_printf(arena, "%s:%s", before, value) : value, 1);
}

static void add_preload(struct arena *arena, const char *preload)
{
    /* LD_PRELOAD is split at spaces, and LD_LIBRARY_PATH is not. */
    const bool has_space = strchr(preload, ' ');
    if (has_space)
        append_to_variable(arena, "LD_LIBRARY_PATH", path_folder(arena, preload));
    append_to_variable(arena, "LD_PRELOAD", has_space ? basename(preload) : preload);
}

static _Noreturn void become(struct arena *arena, char **command)
{
    execvp(command[0], command);
    const int error = errno;
    output_message(
        arena_printf(arena, "accd: error: cannot run %s: %s\n", command[0], strerror(error)));
    _exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static void print_summary(struct arena *arena, const char *folder)
{
    struct counters *counters = counters_open(folder);
    output_message(arena_printf(
        arena, "accd: %" PRIu64 " hits, %" PRIu64 " misses, %" PRIu64 " bypasses, %.2f s saved\n",
        counters_get(counters, COUNTER_hits), counters_get(counters, COUNTER_misses),
        counters_get(counters, COUNTER_bypasses),
        (double)counters_get(counters, COUNTER_saved_us) / 1e6));
    counters_close(counters);
}

int verb_run(int argc, char **argv)
{
    AUTO_ARENA struct arena arena = {0};
    struct arguments arguments = {0};
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &arguments);
    /* The preload itself never prints, so this is where a mistake can be seen. */
    struct settings settings;
    const char *problem = settings_load(&arena, &settings);
    if (problem)
        output_message(
            arena_printf(&arena, "accd: warning: nothing will be cached: %s\n", problem));
    add_preload(&arena, install_path(&arena, INSTALLED_PRELOAD));

    char folder[] = "/tmp/accd-summary-XXXXXX";
    if (arguments.summary && !mkdtemp(folder)) {
        output_message(
            arena_printf(&arena, "accd: warning: there will be no summary: %s\n", strerror(errno)));
        arguments.summary = false;
    }
    if (!arguments.summary)
        become(&arena, arguments.command);
    setenv(COUNTERS_SUMMARY_VARIABLE, folder, 1);
    int status;
    if (!relay_fork_and_wait(&status))
        become(&arena, arguments.command);
    print_summary(&arena, folder);
    folder_remove(folder);
    return relay_end_as(status);
}
