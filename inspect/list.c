/* accdctl list */
#include <stdlib.h>

#include "inspect/commands.h"
#include "inspect/listings.h"
#include "inspect/options.h"

enum { DEFAULT_LIMIT = 20 };

static enum order order = BY_RECENCY;
static uint64_t limit = DEFAULT_LIMIT;

static void set_order(struct argp_state *state, const char *name)
{
    static const char *const names[] = {[BY_RECENCY] = "recent",
                                        [BY_COST] = "cost",
                                        [BY_SIZE] = "size",
                                        [BY_HITS] = "use uses hits",
                                        [BY_SAVING] = "saved"};
    for (order = BY_RECENCY; order < COUNT_OF(names); order++)
        if (is_one_of(string_normalize(&lasting, name), names[order]))
            return;
    argp_error(state, "--sort takes recent, cost, size, use or saved");
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    if (key == 's')
        set_order(state, value);
    else if (key == 'n')
        limit = options_parse_count(state, "--limit", value);
    else if (key == 'a')
        limit = 0;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){
            {"sort", 's', "ORDER", 0,
             "recent (default), cost to compile, size, use (hits) or saved (time); most first", 0},
            {"by", 0, NULL, OPTION_ALIAS, NULL, 0},
            {"limit", 'n', "COUNT", 0, "List this many (default: 20)", 0},
            {"all", 'a', NULL, 0, "List all of them", 0},
            {0}},
    .parser = parse_option,
    .args_doc = "[ENTRY...]",
    .doc = "Lists the cache's entries.\vExample:\n  accdctl list --sort cost --arch sm_90 -n 5\n\n"
           "Exit status: 0 on success, 1 on an error, 2 on wrong usage.",
    .children = choice_options,
};

int command_list(int argc, char **argv)
{
    argp_parse(&parser, argc, argv, 0, NULL, NULL);
    id_list ids = options_chosen_entries(order, limit > 0 ? limit + 1 : 0);
    const bool has_more = limit > 0 && ids.count > limit;
    ids.count -= has_more;
    const listing_list listings = listings_get(ids);
    if (common_options.as_json) {
        json_print(json_pack("{so sb}", "entries", listings_as_json(listings), "more", has_more));
        return EXIT_SUCCESS;
    }
    listings_print(listings);
    if (has_more)
        puts(styled(FAINT, "There are more: add --all, or a higher --limit."));
    if (listings.count == 0)
        puts(common_options.has_choice ? "No entry matches." : "The cache is empty.");
    return EXIT_SUCCESS;
}
