#include "inspect/metrics.h"

#include <inttypes.h>

/* The histogram's bounds are the powers of 4 from 16 us to 18 minutes. */
enum { FIRST_BOUND = 2 * LATENCY_STEPS, BOUND_STEP = 2 * LATENCY_STEPS, BOUND_COUNT = 14 };

struct metric {
    const char *name;
    bool is_time;
};

static struct metric start_metric(const char *name, const char *type, const char *help)
{
    printf("# HELP accd_%s %s.\n# TYPE accd_%s %s\n", name, help, name, type);
    return (struct metric){name, strstr(name, "_seconds") != NULL};
}

/* A time is given in microseconds. */
static void print_sample(struct metric metric, const char *labels, uint64_t value)
{
    printf("accd_%s%s%s%s ", metric.name, *labels ? "{" : "", labels, *labels ? "}" : "");
    if (metric.is_time)
        printf("%" PRIu64 ".%06" PRIu64 "\n", value / 1000000, value % 1000000);
    else
        printf("%" PRIu64 "\n", value);
}

/* Escapes whatever is not plain ASCII as in a URL, so that two values never become one. */
static const char *label(const char *name, const char *value)
{
    struct text text = {.arena = &lasting};
    text_printf(&text, "%s=\"", name);
    for (const unsigned char *c = (const unsigned char *)value; *c; c++)
        text_printf(&text, *c < ' ' || *c > '~' || strchr("\"\\%", *c) ? "%%%02X" : "%c", *c);
    text_puts(&text, "\"");
    return text.data;
}

static struct metric start_counter(const char *prefix, enum counter counter)
{
    const char *name = counter_name(counter);
    const bool is_time = ends_with(name, "_us");
    return start_metric(formatted("%s%.*s%s_total", prefix, (int)strlen(name) - (is_time ? 3 : 0),
                                  name, is_time ? "_seconds" : ""),
                        "counter", figures_meaning(counter));
}

static void print_counters(const struct figures *figures)
{
    for (enum counter i = 0; i < COUNTER_COUNT; i++)
        if (!figures_is_bypass_reason(i))
            print_sample(start_counter("", i), "", figures->values[i]);
    const struct metric reasons =
        start_metric("bypasses_by_reason_total", "counter", "Bypasses for each reason");
    for (enum counter i = 0; i < COUNTER_COUNT; i++)
        if (figures_is_bypass_reason(i))
            print_sample(reasons, label("reason", strchr(counter_name(i), '_') + 1),
                         figures->values[i]);
    print_sample(start_metric("entries", "gauge", "Entries in the cache"), "",
                 figures->totals.entries);
    print_sample(start_metric("size_bytes", "gauge", "What the cache holds"), "",
                 figures->totals.bytes);
    print_sample(start_metric("max_size_bytes", "gauge", "The cache's size cap, or 0 for none"), "",
                 figures->max_bytes);
    print_sample(start_metric("cache_usable", "gauge", "1 if the database can be used"), "",
                 figures->session->store != NULL);
}

static void print_latencies(const struct figures *figures)
{
    start_metric("request_duration_seconds", "histogram", "The daemon's time to answer");
    for (enum counter i = COUNTER_hits; i <= COUNTER_bypasses; i++) {
        const char *outcome = label("outcome", counter_name(i));
        const struct metric buckets = {"request_duration_seconds_bucket"};
        for (size_t j = 0; j < BOUND_COUNT; j++) {
            const size_t end = FIRST_BOUND + j * BOUND_STEP;
            print_sample(
                buckets,
                formatted("%s,le=\"%.6f\"", outcome, (double)latency_bucket_start(end) / 1e6),
                figures_count_latencies(figures, i, end));
        }
        const uint64_t count = figures_count_latencies(figures, i, LATENCY_BUCKETS);
        print_sample(buckets, formatted("%s,le=\"+Inf\"", outcome), count);
        print_sample((struct metric){"request_duration_seconds_sum", true}, outcome,
                     (uint64_t)figures->counters->latencies[i - FIRST_OUTCOME].sum_us);
        print_sample((struct metric){"request_duration_seconds_count"}, outcome, count);
    }
}

static void print_kinds(kind_list kinds)
{
    static const struct {
        const char *name, *type, *help;
        size_t offset;
    } columns[] = {
        {"entries", "gauge", "Entries", offsetof(struct kind, entries)},
        {"size_bytes", "gauge", "Size of the entries", offsetof(struct kind, bytes)},
        {"hits_total", "counter", "Hits", offsetof(struct kind, hits)},
        {"remote_hits_total", "counter", "Remote hits", offsetof(struct kind, remote_hits)},
        {"misses_total", "counter", "Stored misses", offsetof(struct kind, misses)},
        {"saved_seconds_total", "counter", "Compile time saved", offsetof(struct kind, saved_us)},
    };
    for (size_t i = 0; i < COUNT_OF(columns) && kinds.count > 0; i++) {
        const struct metric metric =
            start_metric(formatted("toolchain_%s", columns[i].name), columns[i].type,
                         formatted("%s by toolchain and architecture", columns[i].help));
        FOR_EACH(kind, kinds)
            print_sample(
                metric,
                formatted("%s,%s", label("toolchain", kind->toolchain), label("arch", kind->arch)),
                *(const uint64_t *)(const void *)((const char *)kind + columns[i].offset));
    }
}

static const char *labels_of(const struct user *user)
{
    return formatted("%s,uid=\"%u\"", label("user", user->name), user->uid);
}

static void print_users(user_list users)
{
    static const enum counter shown[] = {COUNTER_requests, COUNTER_hits,     COUNTER_remote_hits,
                                         COUNTER_misses,   COUNTER_bypasses, COUNTER_compile_us,
                                         COUNTER_saved_us};
    if (users.count == 0)
        return;
    for (size_t i = 0; i < COUNT_OF(shown); i++) {
        const struct metric metric = start_counter("user_", shown[i]);
        FOR_EACH(user, users)
            print_sample(metric, labels_of(user), user->values[shown[i]]);
    }
    const struct metric disk =
        start_metric("user_disk_bytes", "gauge", "What a user's database takes on disk");
    FOR_EACH(user, users)
        print_sample(disk, labels_of(user), user->disk_bytes);
}

void metrics_print(const struct figures *figures)
{
    print_counters(figures);
    print_latencies(figures);
    print_kinds(figures->kinds);
    print_users(figures->users);
}
