/* accdctl prune and accdctl clear */
#include <errno.h>
#include <stdlib.h>

#include "cache/counters.h"
#include "cache/schema.h"
#include "cache/upkeep.h"
#include "inspect/commands.h"
#include "inspect/listings.h"
#include "inspect/options.h"

enum { OPTION_MAX_SIZE = FIRST_OWN_OPTION, OPTION_STALE, OPTION_DRY_RUN };

static uint64_t max_size;
static bool has_max_size;
static bool only_stale;
static bool is_dry_run;

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    if (key == OPTION_MAX_SIZE && !(has_max_size = settings_parse_size(&lasting, value, &max_size)))
        argp_error(state, "--max-size takes a size such as 500M or 10G");
    else if (key == OPTION_MAX_SIZE && max_size == 0)
        argp_error(state, "to remove every entry, run 'accdctl clear'");
    only_stale |= key == OPTION_STALE;
    is_dry_run |= key == OPTION_DRY_RUN;
    return key >= OPTION_MAX_SIZE && key <= OPTION_DRY_RUN ? 0 : ARGP_ERR_UNKNOWN;
}

static const struct argp prune_parser = {
    .options =
        (const struct argp_option[]){
            {"max-size", OPTION_MAX_SIZE, "SIZE", 0,
             "Remove the entries used least recently, and stop when the cache is this small", 0},
            {"stale", OPTION_STALE, NULL, 0, "Remove only entries whose headers have changed", 0},
            {"dry-run", OPTION_DRY_RUN, NULL, 0, "List what would be removed", 0},
            {0}},
    .parser = parse_option,
    .args_doc = "[ENTRY...]",
    .doc = "Removes the chosen entries. With no choice, it brings the cache down to its size cap."
           "\vExample:\n  accdctl prune --unused-for 30d\n\n"
           "Exit status: 0 on success, 1 on an error, 2 on wrong usage.",
    .children = choice_options,
};

static const struct argp clear_parser = {
    .doc = "Removes every entry, and what 'accdctl why' remembers. The counters and remote stores "
           "stay as they are. It is safe while jobs run.\vExample:\n  accdctl clear && accdctl "
           "stats --zero\n\nExit status: 0 on success, 1 on an error, 2 on wrong usage.",
    .children = json_option,
};

static struct store_totals get_totals(void)
{
    struct store_totals totals;
    must(store_get_totals(session_need_store(), &totals));
    return totals;
}

static void report(uint64_t removed, struct store_totals before, struct store_totals after)
{
    const uint64_t freed = before.bytes > after.bytes ? before.bytes - after.bytes : 0;
    if (common_options.as_json)
        json_print(json_pack("{so so so so}", "removed", json_count(removed), "freed_bytes",
                             json_count(freed), "entries", json_count(after.entries), "bytes",
                             json_count(after.bytes)));
    else
        printf("Removed %s and freed %s. The cache has %s in %s.\n",
               count_text(removed, "entry", "entries"), bytes_text(freed),
               count_text(after.entries, "entry", "entries"), bytes_text(after.bytes));
}

/* Takes candidates from the list's end, until their sizes cover the excess. */
static id_list take_victims(id_list *candidates, uint64_t excess)
{
    struct store *store = session_need_store();
    id_list victims = {0};
    const size_t total = candidates->count;
    for (uint64_t covered = 0; candidates->count > 0 && covered < excess;) {
        AUTO_ARENA struct arena arena = {0};
        struct listing listing;
        if (must(catalog_get(store, &arena, candidates->items[--candidates->count], &listing)) &&
            (!only_stale || must(upkeep_is_stale(store, &listing)))) {
            PUSH(&lasting, victims, listing.id);
            covered += listing.size;
        }
        progress_show(total - candidates->count, total);
    }
    progress_hide();
    return victims;
}

static uint64_t excess_now(void)
{
    const uint64_t bytes = get_totals().bytes;
    return !has_max_size ? UINT64_MAX : bytes > max_size ? bytes - max_size : 0;
}

int command_prune(int argc, char **argv)
{
    argp_parse(&prune_parser, argc, argv, 0, NULL, NULL);
    if (!is_dry_run)
        session_need_own_folder();
    if (!has_max_size && !only_stale && !common_options.has_choice) {
        max_size = session_open()->max_size;
        has_max_size = true;
    }
    const struct store_totals before = get_totals();
    id_list candidates = options_chosen_entries(BY_RECENCY, 0);
    if (is_dry_run) {
        const listing_list victims = listings_get(take_victims(&candidates, excess_now()));
        if (common_options.as_json) {
            json_print(json_pack("{so}", "would_remove", listings_as_json(victims)));
        } else {
            listings_print(victims);
            printf("Would remove %s.\n", count_text(victims.count, "entry", "entries"));
        }
        return EXIT_SUCCESS;
    }
    uint64_t removed = 0;
    /* Each removal leaves a note for `why`, so one round may fall just short. */
    do
        removed += (uint64_t)must(upkeep_remove(session_need_store(),
                                                take_victims(&candidates, excess_now()),
                                                CAUSE(PRUNED), progress_show));
    while (candidates.count > 0 && excess_now() > 0);
    report(removed, before, get_totals());
    return EXIT_SUCCESS;
}

/* Deleting rows takes room for SQLite's log. A quota that is used up gives EIO. */
static bool needs_new_file(int error)
{
    return error == -ENOSPC || error == -EIO || error == -EUCLEAN;
}

int command_clear(int argc, char **argv)
{
    argp_parse(&clear_parser, argc, argv, 0, NULL, NULL);
    session_need_own_folder();
    const struct session *session = session_open();
    if (!session->is_folder_usable || !needs_new_file(session->error))
        session_need_store();
    const char *aside = formatted("%s/" SCHEMA_ASIDE_NAME, session->folder);
    unlink(aside);
    struct counters *counters = counters_open(session->folder);
    bypasses_forget(&counters->bypasses);
    counters_close(counters);

    struct store_totals before = {0};
    int r = session->store ? store_get_totals(session->store, &before) : session->error;
    if (r == 0)
        r = upkeep_clear(session->store, progress_show);
    if (!needs_new_file(r)) {
        const int removed = must(r);
        report((uint64_t)removed, before, get_totals());
        return EXIT_SUCCESS;
    }
    session_close();
    schema_set_aside(session->folder);
    if (unlink(aside) < 0)
        must(r);
    report(before.entries, before, (struct store_totals){0});
    return EXIT_SUCCESS;
}
