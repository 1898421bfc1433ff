/* accdctl stats. */
#include <signal.h>
#include <stdlib.h>

#include "cache/counters.h"
#include "tests/support/random.h"
#include "tests/tools/asking.h"

SANDBOX_SUITE(stats);

static void make_history(void)
{
    put_file("k.c", USES_HEADER);
    put_file("h.h", "#define VALUE 1\n");
    put_file("clock.c", "const char *now = __TIME__;\n");
    usleep(300 * 1000);
    must_run("for i in 1 2 3 4; do accdctl compile k.c --arch host -o module; done");
    /* The daemon offers a hit, which the client turns down. */
    put_file("h.h", "#define VALUE 2\n");
    expect_host("miss", "k.c");
    expect_host("uncached", "clock.c");
}

static void expect_valid_metrics(void)
{
    need(run("command -v promtool").status == 0, "promtool");
    cr_expect_str_empty(must_run("accdctl stats --prometheus >metrics && "
                                 "promtool check metrics <metrics"));
}

Test(stats, the_parts_agree_and_outlive_the_daemon)
{
    need_compiler("sm_90");
    make_history();
    must_run("accdctl compile k.c --arch sm_90 -o module");
    kill_daemon(SIGTERM);
    const json_t *stats = ask_json("stats");
    cr_expect_eq(number_at(stats, "requests"), 7);
    cr_expect_str_eq(text_at(stats, "toolchains.0.arch"), "host");
    cr_expect_eq(number_at(stats, "toolchains.0.entries"), 2);
    cr_expect_eq(number_at(stats, "toolchains.0.hits"), 3);
    cr_expect_eq(number_at(stats, "toolchains.0.misses"), 2);
    cr_expect_eq(number_at(stats, "toolchains.0.saved_us"), number_at(stats, "saved_us"));
    expect_contains(text_at(stats, "toolchains.1.toolchain"), "NVRTC");
    cr_expect_eq(number_at(stats, "latency_us.misses.count"), 3);
    cr_expect(json_is_null(member(stats, "latency_us.remote_hits.p50")));
    long long hits = 0;
    for (size_t i = 0; i < length_at(stats, "days"); i++)
        hits += number_at(stats, format("days.%zu.hits", i));
    cr_expect_eq(hits, 3);

    const char *table = must_run("accdctl stats");
    for (const char *const *part = STRINGS("42.9%", "1 clock: ", "median", "sm_90", "###", "---");
         *part; part++)
        expect_contains(table, *part);
}

Test(stats, they_need_no_daemon)
{
    expect_number("miss", 1);
    kill_daemon(SIGTERM);
    must_run("touch not-a-folder");
    setenv("ACCD_SOCKET", format("%s/work/not-a-folder/socket", sandbox_root), 1);
    const json_t *stats = ask_json("stats");
    cr_expect(number_at(stats, "misses") == 1 && number_at(stats, "entries") == 1);
    expect_contains(get_file("../warnings").data, "cannot use the daemon");
    expect_status(1, "accdctl prewarm", "needs the daemon");
}

Test(stats, zeroing_keeps_the_entries)
{
    make_history();
    cr_expect_eq(number_at(ask_json("stats --zero"), "hits"), 3);
    const json_t *stats = ask_json("stats");
    for (const char *const *name = STRINGS("requests", "bypass_clock", "saved_us",
                                           "latency_us.hits.count", "toolchains.0.hits");
         *name; name++)
        cr_expect_eq(number_at(stats, *name), 0, "%s", *name);
    cr_expect(length_at(stats, "days") == 0 && *text_at(stats, "zeroed"));
    expect_host("hit", "k.c");
    cr_expect_eq(number_at(ask_json("stats"), "toolchains.0.hits"), 1);
}

Test(stats, metrics_pass_promtool_whatever_a_compiler_calls_itself)
{
    expect_valid_metrics();
    make_history();
    put_file("mycc", "#!/bin/sh\n[ \"$1\" = --version ] && exec cat \"${0%/*}/version\"\n"
                     "exec cc \"$@\"\n");
    put_file("version", HOSTILE_NAME "\"} 1");
    must_run("chmod +x mycc && ACCD_CC=./mycc accdctl compile k.c --arch host -o module");
    expect_valid_metrics();
    const char *metrics = get_file("metrics").data;
    for (const char *const *line =
             STRINGS("\naccd_hits_total 3\n", "{reason=\"clock\"} 1\n", "\naccd_entries 3\n",
                     "_bucket{outcome=\"misses\",le=\"+Inf\"} 3\n", "{toolchain=\"a%1B[2J");
         *line; line++)
        expect_contains(metrics, *line);
    expect_status(2, "accdctl stats --json --prometheus", "either");
}

static int compare_numbers(const void *a, const void *b)
{
    return (int)(*(const size_t *)a - *(const size_t *)b);
}

Test(stats, percentiles_are_within_seven_percent)
{
    cr_assert_eq(folder_create("../cache"), 0);
    struct counters *counters = counters_open("../cache");
    struct random random = {{9}};
    size_t times[1000];
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        times[i] = 20 + random_below(&random, (size_t)2 << random_below(&random, 28));
        counters_add_latency(counters, COUNTER_misses, (int64_t)times[i]);
    }
    counters_close(counters);
    qsort(times, COUNT_OF(times), sizeof *times, compare_numbers);
    const json_t *stats = ask_json("stats");
    static const size_t percents[] = {50, 90, 99};
    for (size_t i = 0; i < COUNT_OF(percents); i++) {
        const double exact = (double)times[percents[i] * 10 - 1];
        cr_expect_float_eq((double)number_at(stats, format("latency_us.misses.p%zu", percents[i])),
                           exact, exact * 0.07);
    }
}

Test(stats, a_counters_file_of_the_first_format_goes_on)
{
    cr_assert_eq(folder_create("../cache"), 0);
    const int64_t first_page[512] = {[COUNTER_requests] = 5, [COUNTER_misses] = 5};
    cr_assert_eq(file_write("../cache/counters", first_page, sizeof first_page), 0);
    expect_number("miss", 1);
    cr_expect_eq(counter("misses"), 6);
}

static void put_user(uid_t uid, int64_t hits)
{
    const char *folder = format("%s/%u", getenv("ACCD_SYSTEM_CACHE_DIR"), uid);
    const int64_t values[] = {[COUNTER_requests] = hits, [COUNTER_hits] = hits};
    cr_assert_eq(folder_create(folder), 0);
    cr_assert_eq(file_write(format("%s/counters", folder), values, sizeof values), 0);
    must_run("head -c 64K /dev/urandom >%s/cache.db && chown -R %u %s", folder, uid, folder);
}

Test(stats, root_believes_only_what_is_each_users_own)
{
    need(geteuid() == 0, "root, to make other users' files");
    for (uid_t uid = 1; uid <= 7; uid++)
        put_user(uid, uid == 6 ? INT64_MAX : 10 * uid);
    must_run("cd $ACCD_SYSTEM_CACHE_DIR && ln -sf ../1/counters ../1/cache.db 2 && "
             "ln -f 1/counters 1/cache.db 3 && rm 4/* && mkfifo 4/counters 4/cache.db && "
             "chown 4 4/* && truncate -s 1T 5/* && chown 1 7 && ln -s 1 8 && chown -h 8 8 && "
             "ls -lR --full-time >../before");
    const json_t *stats = ask_json("stats");
    static const long long hits[] = {10, 0, 0, 0, 50, 0};
    cr_assert_eq(length_at(stats, "users"), COUNT_OF(hits));
    for (size_t i = 0; i < COUNT_OF(hits); i++) {
        const json_t *user = member(stats, format("users.%zu", i));
        cr_expect_eq(number_at(user, "uid"), (long long)i + 1);
        cr_expect_eq(number_at(user, "hits"), hits[i]);
        cr_expect_eq(number_at(user, "disk_bytes") > 0, i == 0 || i >= 4);
        cr_expect_lt(number_at(user, "disk_bytes"), 1 << 20);
    }
    expect_contains(must_run("accdctl stats | grep '^(all)'"), " 60 ");
    expect_valid_metrics();
    expect_contains(get_file("metrics").data, "accd_user_hits_total{user=\"daemon\",uid=\"1\"} 10");
    must_run("cd $ACCD_SYSTEM_CACHE_DIR && ls -lR --full-time | diff - ../before");
}
