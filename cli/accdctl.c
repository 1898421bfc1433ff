/* accdctl: picks the command. */
#include <argp.h>
#include <stdio.h>

#include "base/spelling.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/verbs.h"

const char *argp_program_version = "accdctl " ACCD_VERSION;

#define VERBS(X)                                                   \
    X(compile, "Compile device source to a loadable module")       \
    X(config, "Show every setting, and where its value came from") \
    X(doctor, "Check the installation, and say how to mend it")    \
    X(remote, "Check or trim the stores that nodes share")         \
    X(run, "Run a command with its run-time compiles cached")      \
    INSPECT_VERBS(X)

struct invocation {
    int (*run)(int argc, char **argv);
    int at;
};

static void reject_verb(struct argp_state *state, const char *verb)
{
    AUTO_ARENA struct arena arena = {0};
#define NAME(name, summary) #name,
    const char *meant = spelling_nearest(verb, (const char *const[]){VERBS(NAME) NULL});
#undef NAME
    argp_error(state, "unknown command '%s'%s", string_inert(&arena, verb, ""),
               meant ? arena_printf(&arena, "; did you mean '%s'?", meant) : "");
}

static error_t parse_verb(int key, char *value, struct argp_state *state)
{
    struct invocation *invocation = state->input;
    if (key == ARGP_KEY_NO_ARGS)
        argp_state_help(state, stderr, ARGP_HELP_STD_HELP | ARGP_HELP_EXIT_ERR);
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
#define MATCH(name, summary)                             \
    if (equals(value, #name)) {                          \
        invocation->run = verb_##name;                   \
        state->argv[state->next - 1] = "accdctl " #name; \
    }
    VERBS(MATCH)
#undef MATCH
    if (equals(value, "help"))
        argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
    if (!invocation->run)
        reject_verb(state, value);
    invocation->at = state->next - 1;
    state->next = state->argc;
    return 0;
}

#define HELP_LINE(name, summary) {#name, 0, NULL, OPTION_DOC | OPTION_NO_USAGE, summary, 1},

static const struct argp parser = {
    .options =
        (const struct argp_option[]){{NULL, 0, NULL, 0, "Commands:", 1}, VERBS(HELP_LINE){0}},
    .parser = parse_verb,
    .args_doc = "COMMAND [ARGUMENT...]",
    .doc =
        "Compiles device code through accd.\vRun 'accdctl COMMAND --help' for a command's options.",
};

int main(int argc, char **argv)
{
    struct invocation invocation = {0};
    argp_err_exit_status = EXIT_USAGE;
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &invocation);
    return output_finish(invocation.run(argc - invocation.at, argv + invocation.at));
}
