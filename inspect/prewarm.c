/* accdctl prewarm. Each request needs its own working folder, so the work is shared among
 * processes, which take turns from a counter and report through a pipe. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <uthash.h>

#include "base/files.h"
#include "inspect/commands.h"
#include "inspect/listings.h"
#include "inspect/options.h"
#include "inspect/repeat.h"

enum { OPTION_CURRENT = FIRST_OWN_OPTION, OPTION_DRY_RUN };
enum { PROCESS_LIMIT = 256 };

static uint64_t processes;
static bool uses_own_compilers;
static bool is_dry_run;

struct report {
    size_t index;
    enum repeat_outcome outcome;
    char problem[1000];
};
_Static_assert(sizeof(struct report) <= PIPE_BUF, "reports must not interleave");

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    if (key == 'j')
        processes = options_parse_count(state, "--jobs", value);
    else if (key == OPTION_CURRENT)
        uses_own_compilers = true;
    else if (key == OPTION_DRY_RUN)
        is_dry_run = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){
            {"jobs", 'j', "COUNT", 0, "Requests at once (default: ACCD_WORKERS, or every core)", 0},
            {"current-toolchain", OPTION_CURRENT, NULL, 0,
             "Use the compilers that this shell finds, not the recorded ones", 0},
            {"dry-run", OPTION_DRY_RUN, NULL, 0, "List the entries whose requests would be made",
             0},
            {0}},
    .parser = parse_option,
    .args_doc = "[ENTRY...]",
    .doc = "Makes the recorded requests again, in parallel and without a GPU. What a new compiler "
           "or changed headers have outdated is compiled, and every result is published to the "
           "remote stores.\vExample:\n  module load cuda/13 && accdctl prewarm --current-toolchain "
           "--used-within 30d\n\nExit status: 0 on success, 1 if a request failed or on an error, "
           "2 on wrong usage.",
    .children = choice_options,
};

/* Equal for the entries that one request has made as its headers changed. */
static bool identify_request(struct store *store, const struct listing *listing, uint64_t *ret)
{
    AUTO_ARENA struct arena arena = {0};
    struct recipe recipe;
    if (!listing->is_recorded || !must(recipe_load(store, &arena, listing->id, &recipe)))
        return false;
    *ret = fnv_add_string(fnv_add(FNV_START, &listing->job_hash, sizeof listing->job_hash),
                          recipe.folder);
    if (*listing->scope)
        *ret = fnv_add_string(*ret, recipe.program_folder);
    if (!uses_own_compilers)
        *ret = fnv_add(*ret, recipe.toolchain.data, recipe.toolchain.len);
    return true;
}

/* The costliest first, so that no long compile is left for the end. */
static listing_list plan(uint64_t *ret_unrecorded)
{
    struct request {
        uint64_t identity;
        UT_hash_handle hh;
    } *requests = NULL;
    const listing_list chosen = listings_get(options_chosen_entries(BY_COST, 0));
    listing_list planned = {0};
    FOR_EACH(listing, chosen) {
        struct request *request = ARENA_NEW(&lasting, struct request, 1);
        const struct request *earlier = NULL;
        if (listing->label.failed)
            continue;
        if (!identify_request(session_need_store(), listing, &request->identity)) {
            ++*ret_unrecorded;
            continue;
        }
        HASH_FIND(hh, requests, &request->identity, sizeof request->identity, earlier);
        if (!earlier) {
            HASH_ADD(hh, requests, identity, sizeof request->identity, request);
            PUSH(&lasting, planned, *listing);
        }
    }
    HASH_CLEAR(hh, requests);
    return planned;
}

/* An entry gets a new id when a hit restamps it, which another process may just have caused. */
static int64_t current_id(struct store *store, struct arena *arena, const struct listing *listing)
{
    id_list ids = {0};
    catalog_find(store, arena, listing->entry_name, &ids);
    return ids.count == 1 ? ids.items[0] : listing->id;
}

static _Noreturn void work(listing_list planned, _Atomic size_t *next, const char *empty_folder,
                           int reports)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct store *store;
    AUTO_CLOSE const int home = open(".", O_PATH | O_CLOEXEC);
    if (store_open(session_open()->folder, LOCK_PATIENCE_MS, &store) < 0)
        _exit(EXIT_FAILURE);
    for (size_t i; (i = (*next)++) < planned.count;) {
        AUTO_ARENA struct arena arena = {0};
        const struct repetition repetition =
            repeat_request(store, &arena, current_id(store, &arena, &planned.items[i]),
                           uses_own_compilers, empty_folder);
        struct report report = {i, repetition.outcome};
        snprintf(report.problem, sizeof report.problem, "%s", repetition.problem ?: "");
        /* This shell's search paths may be relative. */
        if (fd_write_all(reports, &report, sizeof report) < 0 || (home >= 0 && fchdir(home) < 0))
            break;
    }
    store_close(store);
    _exit(EXIT_SUCCESS);
}

static uint64_t process_count(size_t requests)
{
    cpu_set_t cores[8];
    uint64_t count = processes ? processes : session_open()->settings->workers;
    if (count == 0 && sched_getaffinity(0, sizeof cores, cores) == 0)
        count = (uint64_t)CPU_COUNT_S(sizeof cores, cores);
    count = count < PROCESS_LIMIT ? count : PROCESS_LIMIT;
    return count > requests ? requests : count > 0 ? count : 1;
}

/* Returns the end from which their reports are read. */
static int start_processes(listing_list planned, const char *empty_folder)
{
    int ends[2];
    _Atomic size_t *next =
        mmap(NULL, sizeof *next, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (next == MAP_FAILED || pipe2(ends, O_CLOEXEC) < 0)
        fail("cannot start: %s", strerror(errno));
    /* A connection to SQLite must not cross a fork. */
    session_close();
    for (uint64_t i = process_count(planned.count); i > 0; i--)
        if (fork() == 0)
            work(planned, next, empty_folder, ends[1]);
    close(ends[1]);
    return ends[0];
}

static int run_all(listing_list planned, uint64_t unrecorded)
{
    const char *empty_folder = formatted("%s/empty", session_open()->folder);
    folder_create(empty_folder);
    AUTO_CLOSE const int reports = start_processes(planned, empty_folder);
    uint64_t counts[REPEAT_FAILED + 1] = {0};
    json_t *failures = json_array();
    struct report report;
    size_t done = 0;
    for (progress_show(0, planned.count); read(reports, &report, sizeof report) == sizeof report;
         progress_show(++done, planned.count)) {
        const struct listing *listing = &planned.items[report.index];
        counts[report.outcome]++;
        if (report.outcome != REPEAT_FAILED)
            continue;
        warn_user("%s (%s): %s", listing_title(listing), listing->entry_name, report.problem);
        json_array_append_new(failures, json_pack("{ss so so}", "entry", listing->entry_name,
                                                  "name", json_text(listing->label.name), "problem",
                                                  json_text(report.problem)));
    }
    while (wait(NULL) > 0)
        continue;
    if (done < planned.count)
        warn_user("%s did not get an answer; run this again",
                  count_text(planned.count - done, "request", "requests"));
    const uint64_t failed = counts[REPEAT_FAILED] + planned.count - done;
    json_t *summary =
        json_pack("{so so so so so so so}", "requests", json_count(planned.count), "compiled",
                  json_count(counts[REPEAT_COMPILED]), "cached", json_count(counts[REPEAT_CACHED]),
                  "fetched", json_count(counts[REPEAT_FETCHED]), "failed", json_count(failed),
                  "unrecorded", json_count(unrecorded), "failures", failures);
    if (common_options.as_json) {
        json_print(summary);
    } else {
        json_decref(summary);
        printf("Made %s: %s compiled, %s already cached, %s fetched, %s failed.\n",
               count_text(planned.count, "request", "requests"),
               number_text(counts[REPEAT_COMPILED]), number_text(counts[REPEAT_CACHED]),
               number_text(counts[REPEAT_FETCHED]), number_text(failed));
    }
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_prewarm(int argc, char **argv)
{
    argp_parse(&parser, argc, argv, 0, NULL, NULL);
    uint64_t unrecorded = 0;
    const listing_list planned = plan(&unrecorded);
    if (unrecorded > 0)
        warn_user("left out %s whose request is not recorded",
                  count_text(unrecorded, "entry", "entries"));
    if (is_dry_run && common_options.as_json) {
        json_print(json_pack("{so}", "would_repeat", listings_as_json(planned)));
    } else if (is_dry_run) {
        listings_print(planned);
        printf("Would make %s.\n", count_text(planned.count, "request", "requests"));
    } else if (session_open()->settings->disable || !session_open()->daemon) {
        fail("prewarm needs the daemon; %s",
             session_open()->daemon ? "unset ACCD_DISABLE" : "run 'accdctl doctor'");
    } else {
        return run_all(planned, unrecorded);
    }
    return EXIT_SUCCESS;
}
