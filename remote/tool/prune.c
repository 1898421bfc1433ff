/* accdctl remote prune */
#include <argp.h>
#include <stdlib.h>

#include "cli/display.h"
#include "remote/tool/trimming.h"
#include "remote/tool/verbs.h"

enum { OPTION_JSON = 0x100, OPTION_AGE, OPTION_SIZE };

struct arguments {
    struct trim_plan plan;
    string_list folders;
    bool as_json;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    struct trim_plan *plan = &arguments->plan;
    switch (key) {
    case OPTION_AGE:
        if (!settings_parse_duration(&lasting, value, &plan->max_age_ms) ||
            !value[strspn(value, "0123456789. ")])
            argp_error(state, "--older-than must be a time with its unit, such as 12h or 30d");
        return 0;
    case OPTION_SIZE:
        if (!settings_parse_size(&lasting, value, &plan->max_size))
            argp_error(state, "--max-size must be a size such as 500M or 10G");
        return 0;
    case 'n':
        plan->is_dry_run = true;
        return 0;
    case OPTION_JSON:
        arguments->as_json = true;
        return 0;
    case ARGP_KEY_ARG:
        PUSH(&lasting, arguments->folders, value);
        return 0;
    case ARGP_KEY_END:
        if (plan->max_age_ms == UINT64_MAX && plan->max_size == UINT64_MAX)
            argp_error(state, "say what to remove, with --older-than or --max-size");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){{"older-than", OPTION_AGE, "TIME", 0,
                                      "Remove what was last written or read this long ago", 0},
                                     {"max-size", OPTION_SIZE, "SIZE", 0,
                                      "Remove the oldest until each folder holds no more", 0},
                                     {"dry-run", 'n', NULL, 0, "Only say what would be removed", 0},
                                     {"json", OPTION_JSON, NULL, 0, "Print JSON", 0},
                                     {0}},
    .parser = parse_option,
    .args_doc = "[FOLDER...]",
    .doc =
        "Trims the folder of a store, or the one behind a WebDAV server. Without FOLDER, it "
        "trims the writable folders in ACCD_REMOTE. It covers the objects of every key.\vExample:\n"
        "  accdctl remote prune --older-than 30d --max-size 100G /srv/dav/accd",
};

static void add_folders_of_settings(struct arguments *arguments)
{
    const struct remote *remote = remote_from_settings();
    for (size_t i = 0; i < remote->count; i++) {
        const struct address *address = &remote->stores[i].address;
        if (address->kind == ADDRESS_FOLDER && !address->is_read_only)
            PUSH(&lasting, arguments->folders, address->place);
    }
    if (arguments->folders.count == 0)
        fail("ACCD_REMOTE has no writable folder. For WebDAV, name the folder on the server; for "
             "S3, give the bucket a lifecycle rule.");
}

static json_t *json_of(const char *folder, const struct trim_totals *totals)
{
    return json_pack("{so so so so so so so*}", "folder", json_text(folder), "removed",
                     json_count(totals->removed), "removed_bytes",
                     json_count(totals->removed_bytes), "kept", json_count(totals->kept),
                     "kept_bytes", json_count(totals->kept_bytes), "leftovers",
                     json_count(totals->leftovers), "problem",
                     totals->problem ? json_text(totals->problem) : NULL);
}

static void print_totals(const char *folder, const struct trim_totals *totals, bool is_dry_run)
{
    printf("%s: %s %s (%s) and %s, leaving %s (%s)\n", inert(folder),
           is_dry_run ? "would remove" : "removed",
           count_text(totals->removed, "object", "objects"), bytes_text(totals->removed_bytes),
           count_text(totals->leftovers, "leftover", "leftovers"), number_text(totals->kept),
           bytes_text(totals->kept_bytes));
}

int verb_prune(int argc, char **argv)
{
    struct arguments arguments = {{UINT64_MAX, UINT64_MAX}};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    if (arguments.folders.count == 0)
        add_folders_of_settings(&arguments);

    int status = EXIT_SUCCESS;
    json_t *folders = json_array();
    FOR_EACH(folder, arguments.folders) {
        const struct trim_totals totals = trim_folder(&lasting, *folder, &arguments.plan);
        json_array_append_new(folders, json_of(*folder, &totals));
        if (!arguments.as_json)
            print_totals(*folder, &totals, arguments.plan.is_dry_run);
        if (totals.problem) {
            warn_user("%s", totals.problem);
            status = EXIT_FAILURE;
        } else if (totals.keys == 0) {
            warn_user("%s is not a store's own folder, or has never been used", *folder);
        }
    }
    if (arguments.as_json)
        json_print(json_pack("{sb sO}", "dry_run", arguments.plan.is_dry_run, "folders", folders));
    json_decref(folders);
    return status;
}
