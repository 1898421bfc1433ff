/* accdctl remote: picks the command. */
#include <argp.h>
#include <locale.h>

#include "cli/display.h"
#include "cli/output.h"
#include "cli/verbs.h"
#include "remote/tool/verbs.h"

struct invocation {
    int (*run)(int argc, char **argv);
    int at;
};

static error_t parse_verb(int key, char *value, struct argp_state *state)
{
    struct invocation *invocation = state->input;
    if (key == ARGP_KEY_NO_ARGS)
        argp_state_help(state, stderr, ARGP_HELP_STD_HELP | ARGP_HELP_EXIT_ERR);
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    if (!is_one_of(value, "check prune"))
        argp_error(state, "the command must be check or prune");
    const bool checks = equals(value, "check");
    *invocation = (struct invocation){checks ? verb_check : verb_prune, state->next - 1};
    state->argv[state->next - 1] = checks ? "accdctl remote check" : "accdctl remote prune";
    state->next = state->argc;
    return 0;
}

static const struct argp parser = {
    .options = (const struct argp_option[]){{NULL, 0, NULL, 0, "Commands:", 1},
                                            {"check", 0, NULL, OPTION_DOC | OPTION_NO_USAGE,
                                             "Test each store's reading, writing and leases", 1},
                                            {"prune", 0, NULL, OPTION_DOC | OPTION_NO_USAGE,
                                             "Trim a store's folder by age or size", 1},
                                            {0}},
    .parser = parse_verb,
    .args_doc = "COMMAND [ARGUMENT...]",
    .doc = "Checks or trims the stores that nodes share.\vExample:\n  accdctl remote check",
};

struct remote *remote_from_settings(void)
{
    static struct remote remote;
    struct settings settings;
    const char *problem = settings_load(&lasting, &settings);
    if (!problem) {
        remote_init(&remote, uv_default_loop(), &settings, counters_open(NULL));
        problem = remote.problem;
    }
    if (problem || remote.count == 0)
        fail("%s", problem ?: "there is no remote store; name one in ACCD_REMOTE");
    return &remote;
}

int main(int argc, char **argv)
{
    struct invocation invocation = {0};
    argp_err_exit_status = EXIT_USAGE;
    argv[0] = "accdctl remote";
    setlocale(LC_CTYPE, "C.UTF-8");
    signal(SIGPIPE, SIG_IGN);
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &invocation);
    return output_finish(invocation.run(argc - invocation.at, argv + invocation.at));
}
