/* accdctl verify */
#include <stdlib.h>

#include "cache/counters.h"
#include "cache/schema.h"
#include "cache/upkeep.h"
#include "inspect/commands.h"
#include "inspect/listings.h"
#include "inspect/options.h"

enum { OPTION_REPAIR = FIRST_OWN_OPTION };

static bool repairs;

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    (void)value, (void)state;
    repairs |= key == OPTION_REPAIR;
    return key == OPTION_REPAIR ? 0 : ARGP_ERR_UNKNOWN;
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){{"repair", OPTION_REPAIR, NULL, 0,
                                      "Remove damaged entries, or set a malformed database aside",
                                      0},
                                     {0}},
    .parser = parse_option,
    .doc = "Checks the database, and the checksums of every entry and recorded request.\v"
           "Example:\n  accdctl verify || accdctl verify --repair\n\n"
           "Exit status: 0 if the cache is sound or was repaired, 1 if it is damaged or on an "
           "error, 2 on wrong usage.",
    .children = json_option,
};

static void repair(const struct session *session, const struct verdict *verdict)
{
    if (verdict->flaws.count > 0) {
        session_close();
        schema_set_aside(session->folder);
        /* Files' times are coarse, and the next command must not take this for its own doing. */
        for (const int64_t now = clock_ns(CLOCK_REALTIME); clock_ns(CLOCK_REALTIME_COARSE) <= now;)
            usleep(1000);
        return;
    }
    must(upkeep_repair(session->store, verdict, progress_show));
    struct counters *counters = counters_open(session->folder);
    counters_add(counters, COUNTER_damaged, (int64_t)verdict->damaged.count);
    counters_close(counters);
}

static void print_verdict(const struct verdict *verdict, listing_list damaged, bool is_sound)
{
    FOR_EACH(flaw, verdict->flaws)
        printf("The database is malformed: %s\n", inert(*flaw));
    listings_print(damaged);
    if (verdict->has_wrong_totals)
        puts("The cache's totals are wrong.");
    if (verdict->flaws.count == 0)
        printf("Checked %s: %s.\n", count_text(verdict->entries, "entry", "entries"),
               damaged.count > 0 ? styled(RED, formatted("%zu damaged", damaged.count))
                                 : styled(GREEN, "none is damaged"));
    if (!is_sound)
        puts(!repairs && !session_open()->has_set_aside ? "Run 'accdctl verify --repair'."
             : verdict->flaws.count > 0 ? "It is set aside, and a new one starts empty."
                                        : "Repaired. What was removed will be compiled again.");
}

int command_verify(int argc, char **argv)
{
    argp_parse(&parser, argc, argv, 0, NULL, NULL);
    const struct session *session = session_open();
    const char *aside = formatted("%s/" SCHEMA_ASIDE_NAME, session->folder);
    if (access(aside, F_OK) == 0)
        warn_user("a malformed database was set aside as %s; you can delete it", aside);
    struct verdict verdict;
    must(upkeep_verify(session_need_store(), &lasting, progress_show, &verdict));
    if (session->has_set_aside)
        PUSH(&lasting, verdict.flaws, "it could not be opened");
    const listing_list damaged = listings_get(verdict.damaged);
    const bool is_sound =
        verdict.flaws.count == 0 && verdict.damaged.count == 0 && !verdict.has_wrong_totals;
    if (!is_sound && repairs && !session->has_set_aside)
        repair(session, &verdict);
    if (common_options.as_json) {
        json_t *flaws = json_array();
        FOR_EACH(flaw, verdict.flaws)
            json_array_append_new(flaws, json_text(*flaw));
        json_print(json_pack("{sb so so so sb sb}", "sound", is_sound, "checked",
                             json_count(verdict.entries), "damaged", listings_as_json(damaged),
                             "database_flaws", flaws, "wrong_totals", verdict.has_wrong_totals,
                             "repaired", !is_sound && repairs));
    } else {
        print_verdict(&verdict, damaged, is_sound);
    }
    return is_sound || repairs ? EXIT_SUCCESS : EXIT_FAILURE;
}
