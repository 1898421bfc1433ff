/* accdctl stats */
#include <stdlib.h>

#include "inspect/commands.h"
#include "inspect/metrics.h"
#include "inspect/options.h"

enum { OPTION_PROMETHEUS = FIRST_OWN_OPTION };
enum { DAYS_CHARTED = 14, DAYS_LISTED = 30, CHART_WIDTH = 40 };

static const unsigned percentiles[] = {50, 90, 99};
static bool as_metrics;
static bool zeroes;

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    (void)value;
    if (key == OPTION_PROMETHEUS)
        as_metrics = true;
    else if (key == 'z')
        zeroes = true;
    else if (key == ARGP_KEY_END && as_metrics && common_options.as_json)
        argp_error(state, "choose either --json or --prometheus");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){
            {"prometheus", OPTION_PROMETHEUS, NULL, 0,
             "Print metrics for node_exporter's textfile collector", 0},
            {"zero", 'z', NULL, 0,
             "Set the counters to zero, and keep the entries. With --json or --prometheus, print "
             "them first",
             0},
            {0}},
    .parser = parse_option,
    .doc = "Shows what the cache holds and has saved. Root also gets the totals of each user of "
           "the system service.\vExample:\n  accdctl stats --prometheus >accd.new && mv accd.new "
           "accd.prom\n\nExit status: 0 on success, 1 on an error, 2 on wrong usage.",
    .children = json_option,
};

static struct figures gather(const struct session *session, const struct counters *counters)
{
    struct figures figures = {session, ARENA_CLONE(&lasting, *counters)};
    const Wire__Reply *daemon = session->daemon;
    for (enum counter i = 0; i < COUNTER_COUNT; i++) {
        figures.values[i] = counters_get(counters, i);
        /* A daemon that cannot have the file counts in its memory. */
        if (daemon && i < daemon->n_counters && equals(daemon->counters[i]->name, counter_name(i)))
            figures.values[i] = daemon->counters[i]->value;
    }
    figures.max_bytes = session->max_size == UINT64_MAX ? 0 : session->max_size;
    if (session->store && (store_get_totals(session->store, &figures.totals) < 0 ||
                           catalog_list_kinds(session->store, &lasting, &figures.kinds) < 0))
        warn_user("cannot read the cache in %s; run 'accdctl verify'", session->folder);
    figures.users = users_survey(&lasting, session->settings);
    return figures;
}

static int64_t today(void)
{
    return time(NULL) / SECONDS_PER_DAY;
}

static const char *date_of(int64_t day)
{
    char text[32];
    const time_t start = day * SECONDS_PER_DAY;
    strftime(text, sizeof text, "%F", gmtime_r(&start, &(struct tm){0}));
    return arena_strdup(&lasting, text);
}

static uint64_t requests_on(const struct figures *figures, int64_t day)
{
    uint64_t count = 0;
    for (enum counter i = COUNTER_hits; i <= COUNTER_bypasses; i++)
        count += counters_get_on_day(figures->counters, i, day);
    return count;
}

static int64_t zeroed_ns(const struct figures *figures)
{
    const int64_t at = figures->counters->zeroed_at;
    return at > 0 && at <= time(NULL) ? at * NS_PER_SECOND : 0;
}

static json_t *counters_as_json(const uint64_t *values)
{
    json_t *object = json_object();
    for (enum counter i = 0; i < COUNTER_COUNT; i++)
        json_object_set_new(object, counter_name(i), json_count(values[i]));
    return object;
}

static json_t *latencies_as_json(const struct figures *figures)
{
    json_t *object = json_object();
    for (enum counter i = COUNTER_hits; i <= COUNTER_bypasses; i++) {
        const uint64_t count = figures_count_latencies(figures, i, LATENCY_BUCKETS);
        json_t *row = json_pack("{so}", "count", json_count(count));
        for (size_t j = 0; j < COUNT_OF(percentiles); j++)
            json_object_set_new(row, formatted("p%u", percentiles[j]),
                                count > 0
                                    ? json_count(figures_percentile(figures, i, percentiles[j]))
                                    : json_null());
        json_object_set_new(object, counter_name(i), row);
    }
    return object;
}

static json_t *days_as_json(const struct figures *figures)
{
    json_t *days = json_array();
    const int64_t last = today();
    for (int64_t day = last - DAYS_LISTED + 1; day <= last; day++) {
        if (requests_on(figures, day) == 0)
            continue;
        json_t *row = json_pack("{ss}", "date", date_of(day));
        for (enum counter i = COUNTER_hits; i <= COUNTER_bypasses; i++)
            json_object_set_new(row, counter_name(i),
                                json_count(counters_get_on_day(figures->counters, i, day)));
        json_array_append_new(days, row);
    }
    return days;
}

static void print_json(const struct figures *figures)
{
    json_t *kinds = json_array();
    FOR_EACH(kind, figures->kinds)
        json_array_append_new(
            kinds, json_pack("{so so so so so so so so}", "toolchain", json_text(kind->toolchain),
                             "arch", json_text(kind->arch), "entries", json_count(kind->entries),
                             "bytes", json_count(kind->bytes), "hits", json_count(kind->hits),
                             "remote_hits", json_count(kind->remote_hits), "misses",
                             json_count(kind->misses), "saved_us", json_count(kind->saved_us)));
    json_t *object = counters_as_json(figures->values);
    json_object_update_new(
        object,
        json_pack("{so so so so so so so so}", "entries", json_count(figures->totals.entries),
                  "bytes", json_count(figures->totals.bytes), "max_bytes",
                  json_count(figures->max_bytes), "cache_dir", json_text(figures->session->folder),
                  "zeroed", json_time(zeroed_ns(figures)), "latency_us", latencies_as_json(figures),
                  "toolchains", kinds, "days", days_as_json(figures)));
    if (figures->users.count > 0)
        json_object_set_new(object, "users", json_array());
    FOR_EACH(user, figures->users) {
        json_t *row = json_pack("{so so so}", "user", json_text(user->name), "uid",
                                json_count(user->uid), "disk_bytes", json_count(user->disk_bytes));
        json_object_update_new(row, counters_as_json(user->values));
        json_array_append_new(json_object_get(object, "users"), row);
    }
    json_print(object);
}

static const char *outcome_title(enum counter outcome)
{
    return string_replace(&lasting, counter_name(outcome), "_", " ");
}

static void print_requests(const struct figures *figures)
{
    const uint64_t *values = figures->values;
    print_field("Requests", formatted("%s%s", number_text(values[COUNTER_requests]),
                                      zeroed_ns(figures)
                                          ? formatted(" (zeroed %s)", age_text(zeroed_ns(figures)))
                                          : ""));
    for (enum counter i = COUNTER_hits; i <= COUNTER_bypasses; i++)
        print_field(formatted("  %s", outcome_title(i)),
                    formatted("%s (%s)", number_text(values[i]),
                              percent_text(values[i], values[COUNTER_requests])));
    for (enum counter i = 0; i < COUNTER_COUNT; i++)
        if (figures_is_bypass_reason(i) && values[i] > 0)
            print_field("", formatted("%s %s: %s", number_text(values[i]),
                                      strchr(counter_name(i), '_') + 1, figures_meaning(i)));
}

static void print_overview(const struct figures *figures)
{
    static const struct {
        enum counter counter;
        const char *title;
    } rarities[] = {{COUNTER_evictions, "Evictions"},
                    {COUNTER_worker_failures, "Worker failures"},
                    {COUNTER_damaged, "Damaged entries"},
                    {COUNTER_remote_uploads, "Published"},
                    {COUNTER_remote_failures, "Remote failures"},
                    {COUNTER_remote_rejected, "Remote rejections"}};
    const uint64_t *values = figures->values;
    const Wire__Reply *daemon = figures->session->daemon;
    const uint64_t bytes = figures->totals.bytes;
    print_field("Cache", inert(figures->session->folder));
    print_field("Served by", !daemon                     ? "no daemon"
                             : daemon->is_system_service ? "the system service"
                                                         : "your own daemon");
    print_field("Entries", number_text(figures->totals.entries));
    print_field("Size", figures->max_bytes > 0 ? formatted("%s of %s (%s)", bytes_text(bytes),
                                                           bytes_text(figures->max_bytes),
                                                           percent_text(bytes, figures->max_bytes))
                                               : formatted("%s, with no cap", bytes_text(bytes)));
    print_field("Hit rate",
                styled(BOLD, percent_text(values[COUNTER_hits] + values[COUNTER_remote_hits],
                                          values[COUNTER_requests])));
    print_field("Time saved", styled(GREEN, duration_text(values[COUNTER_saved_us])));
    print_field("Time compiling",
                formatted("%s in %s", duration_text(values[COUNTER_compile_us]),
                          count_text(values[COUNTER_compiles], "compile", "compiles")));
    print_requests(figures);
    for (size_t i = 0; i < COUNT_OF(rarities); i++)
        if (values[rarities[i].counter] > 0)
            print_field(rarities[i].title, number_text(values[rarities[i].counter]));
}

static void print_section(const struct table *table)
{
    if (table->cells.count > strlen(table->alignments)) {
        putchar('\n');
        table_print(table);
    }
}

static void print_latencies(const struct figures *figures)
{
    struct table table = {"lrrr"};
    table_add(&table, STRINGS("Latency in the daemon", "median", "90%", "99%"));
    for (enum counter i = COUNTER_hits; i <= COUNTER_bypasses; i++) {
        if (figures_count_latencies(figures, i, LATENCY_BUCKETS) == 0)
            continue;
        table_add(&table, STRINGS(outcome_title(i)));
        for (size_t j = 0; j < COUNT_OF(percentiles); j++)
            table_add(&table,
                      STRINGS(duration_text(figures_percentile(figures, i, percentiles[j]))));
    }
    print_section(&table);
}

static void print_kinds(kind_list kinds)
{
    struct table table = {"llrrrrrr"};
    table_add(&table,
              STRINGS("Toolchain", "Arch", "Entries", "Size", "Hits", "Remote", "Misses", "Saved"));
    FOR_EACH(kind, kinds)
        table_add(&table,
                  STRINGS(text_or(kind->toolchain, "(not recorded)"), text_or(kind->arch, "-"),
                          number_text(kind->entries), bytes_text(kind->bytes),
                          number_text(kind->hits), number_text(kind->remote_hits),
                          number_text(kind->misses), duration_text(kind->saved_us)));
    print_section(&table);
}

static void print_chart(const struct figures *figures)
{
    static const char marks[OUTCOME_COUNT] = {'#', '+', '-', '.'};
    static const enum style styles[OUTCOME_COUNT] = {GREEN, CYAN, YELLOW, RED};
    const int64_t last = today();
    int64_t first = last;
    uint64_t most = 0;
    for (int64_t day = last; day > last - DAYS_CHARTED; day--) {
        first = requests_on(figures, day) > 0 ? day : first;
        most = requests_on(figures, day) > most ? requests_on(figures, day) : most;
    }
    if (most == 0)
        return;
    printf("\n%s", styled(BOLD, "Day (UTC)   Requests  Hit rate"));
    for (size_t i = 0; i < OUTCOME_COUNT; i++)
        printf("  %s %s", styled(styles[i], formatted("%c", marks[i])),
               outcome_title(FIRST_OUTCOME + i));
    for (int64_t day = first; day <= last; day++) {
        const uint64_t requests = requests_on(figures, day);
        const uint64_t hits = counters_get_on_day(figures->counters, COUNTER_hits, day) +
                              counters_get_on_day(figures->counters, COUNTER_remote_hits, day);
        printf("\n%s%10s%10s  ", date_of(day), number_text(requests),
               requests > 0 ? percent_text(hits, requests) : "-");
        for (uint64_t i = 0, sum = 0, drawn = 0; i < OUTCOME_COUNT; i++) {
            sum += counters_get_on_day(figures->counters, FIRST_OUTCOME + i, day);
            const uint64_t end = (sum * CHART_WIDTH + most - 1) / most;
            char bar[CHART_WIDTH + 1] = "";
            fputs(styled(styles[i], memset(bar, marks[i], end - drawn)), stdout);
            drawn = end;
        }
    }
    putchar('\n');
}

static void add_user(struct table *table, const struct user *user)
{
    const uint64_t *values = user->values;
    table_add(table,
              STRINGS(user->name, number_text(values[COUNTER_requests]),
                      percent_text(values[COUNTER_hits] + values[COUNTER_remote_hits],
                                   values[COUNTER_requests]),
                      number_text(values[COUNTER_bypasses]),
                      duration_text(values[COUNTER_compile_us]),
                      duration_text(values[COUNTER_saved_us]), bytes_text(user->disk_bytes)));
}

static void print_users(user_list users)
{
    struct table table = {"lrrrrrr"};
    table_add(&table, STRINGS("User of the service", "Requests", "Hit rate", "Bypasses",
                              "Compiling", "Saved", "On disk"));
    struct user total = {.name = "(all)"};
    FOR_EACH(user, users) {
        add_user(&table, user);
        total.disk_bytes += user->disk_bytes;
        for (size_t i = 0; i < COUNTER_COUNT; i++)
            total.values[i] += user->values[i];
    }
    if (users.count > 1)
        add_user(&table, &total);
    print_section(&table);
}

int command_stats(int argc, char **argv)
{
    argp_parse(&parser, argc, argv, 0, NULL, NULL);
    const struct session *session = session_open();
    if (session->daemon && *session->daemon->note)
        warn_user("%s", session->daemon->note);
    else if (session->problem)
        warn_user("%s", session->problem);
    struct counters *counters = counters_open(session->is_folder_usable ? session->folder : NULL);
    const struct figures figures = gather(session, counters);
    if (zeroes) {
        must(catalog_zero_kinds(session_need_store()));
        counters_zero(counters);
    }
    counters_close(counters);
    if (as_metrics) {
        metrics_print(&figures);
    } else if (common_options.as_json) {
        print_json(&figures);
    } else if (zeroes) {
        puts("The counters are zero.");
    } else {
        print_overview(&figures);
        print_latencies(&figures);
        print_kinds(figures.kinds);
        print_chart(&figures);
        print_users(figures.users);
    }
    return EXIT_SUCCESS;
}
