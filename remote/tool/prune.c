/* accdctl remote prune */
#include <argp.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

#include "base/text.h"
#include "cli/output.h"
#include "remote/tool/trimming.h"
#include "remote/tool/verbs.h"

enum { OPTION_JSON = 0x100, OPTION_AGE, OPTION_SIZE };

struct arguments {
    struct arena *arena;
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
        if (!settings_parse_duration(arguments->arena, value, &plan->max_age_ms) ||
            !value[strspn(value, "0123456789. ")])
            argp_error(state, "--older-than must be a time with its unit, such as 12h or 30d");
        return 0;
    case OPTION_SIZE:
        if (!settings_parse_size(arguments->arena, value, &plan->max_size))
            argp_error(state, "--max-size must be a size such as 500M or 10G");
        return 0;
    case 'n':
        plan->is_dry_run = true;
        return 0;
    case OPTION_JSON:
        arguments->as_json = true;
        return 0;
    case ARGP_KEY_ARG:
        PUSH(arguments->arena, arguments->folders, value);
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
            PUSH(arguments->arena, arguments->folders, address->place);
    }
    if (arguments->folders.count > 0)
        return;
    output_message(
        "accd: error: ACCD_REMOTE has no writable folder. For WebDAV, name the folder on "
        "the server; for S3, give the bucket a lifecycle rule.\n");
    exit(EXIT_FAILURE);
}

static json_t *json_of(const char *folder, const struct trim_totals *totals)
{
    return json_pack("{ss sI sI sI sI sI ss*}", "folder", folder, "removed",
                     (json_int_t)totals->removed, "removed_bytes",
                     (json_int_t)totals->removed_bytes, "kept", (json_int_t)totals->kept,
                     "kept_bytes", (json_int_t)totals->kept_bytes, "leftovers",
                     (json_int_t)totals->leftovers, "problem", totals->problem);
}

int verb_prune(int argc, char **argv)
{
    AUTO_ARENA struct arena arena = {0};
    struct arguments arguments = {&arena, {UINT64_MAX, UINT64_MAX}};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    if (arguments.folders.count == 0)
        add_folders_of_settings(&arguments);

    int status = EXIT_SUCCESS;
    json_t *folders = json_array();
    FOR_EACH(folder, arguments.folders) {
        const struct trim_totals totals = trim_folder(&arena, *folder, &arguments.plan);
        json_array_append_new(folders, json_of(*folder, &totals));
        if (!arguments.as_json)
            printf("%s: %s %" PRIu64 " objects (%.1f MiB) and %" PRIu64 " leftovers; %" PRIu64
                   " (%.1f MiB) stay\n",
                   string_inert(&arena, *folder, ""),
                   arguments.plan.is_dry_run ? "would remove" : "removed", totals.removed,
                   (double)totals.removed_bytes / (1 << 20), totals.leftovers, totals.kept,
                   (double)totals.kept_bytes / (1 << 20));
        if (totals.problem) {
            output_message(arena_printf(&arena, "accd: error: %s\n", totals.problem));
            status = EXIT_FAILURE;
        }
    }
    json_t *report = json_pack("{sb so}", "dry_run", arguments.plan.is_dry_run, "folders", folders);
    if (arguments.as_json) {
        json_dumpf(report, stdout, JSON_INDENT(2));
        putchar('\n');
    }
    json_decref(report);
    return status;
}
