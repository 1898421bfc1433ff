/* accdctl remote check */
#include <argp.h>
#include <stdlib.h>

#include "cli/display.h"
#include "remote/tool/trials.h"
#include "remote/tool/verbs.h"

enum { OPTION_JSON = 0x100 };

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    (void)value;
    if (key != OPTION_JSON)
        return ARGP_ERR_UNKNOWN;
    *(bool *)state->input = true;
    return 0;
}

static const struct argp parser = {
    .options = (const struct argp_option[]){{"json", OPTION_JSON, NULL, 0, "Print JSON", 0}, {0}},
    .parser = parse_option,
    .doc = "Tests the reading, writing and leases of each store in ACCD_REMOTE, and says what is "
           "wrong. Exits with 1 if anything is.\vExample:\n"
           "  ACCD_REMOTE=https://cache.example.org/accd accdctl remote check",
};

static json_t *json_of(const struct address *address, trial_list trials, bool is_ok)
{
    json_t *checks = json_array();
    FOR_EACH(trial, trials)
        json_array_append_new(checks, json_pack("{ss sb so ss*}", "name", trial->name, "ok",
                                                trial->is_ok, "detail", json_text(trial->detail),
                                                "remedy", trial->remedy));
    return json_pack("{so sb sb so}", "store", json_text(address->shown), "read_only",
                     address->is_read_only, "ok", is_ok, "checks", checks);
}

static void print_trials(const struct address *address, trial_list trials)
{
    printf("%s%s\n", styled(BOLD, inert(address->shown)),
           address->is_read_only ? " (read-only)" : "");
    FOR_EACH(trial, trials) {
        printf("  %-8s %s %s\n", trial->name,
               trial->is_ok ? styled(GREEN, "ok     ") : styled(RED, "FAILED "),
               inert(trial->detail));
        if (trial->remedy)
            printf("  %-16s %s\n", "", trial->remedy);
    }
}

int verb_check(int argc, char **argv)
{
    bool as_json = false;
    argp_parse(&parser, argc, argv, 0, NULL, &as_json);
    struct remote *remote = remote_from_settings();
    json_t *stores = json_array();
    int status = EXIT_SUCCESS;
    for (struct remote_store *store = remote->stores; store < remote->stores + remote->count;
         store++) {
        const trial_list trials = trials_run(&lasting, store);
        const bool is_ok = trials.items[trials.count - 1].is_ok;
        status = is_ok ? status : EXIT_FAILURE;
        if (as_json)
            json_array_append_new(stores, json_of(&store->address, trials, is_ok));
        else
            print_trials(&store->address, trials);
    }
    if (as_json)
        json_print(json_pack("{sO}", "stores", stores));
    json_decref(stores);
    return status;
}
