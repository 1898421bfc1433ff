/* Who compiles, and how long the others wait. */
#include <signal.h>

#include "remote/lease.h"
#include "tests/cluster/cluster.h"

CLUSTER_SUITE(lease);

struct contest {
    pid_t holder; /* the client on node 0 */
    pid_t waiters[2];
};

static struct contest start_contest(void)
{
    close_gate();
    struct contest contest = {start_gated_compile(1)};
    await_lease();
    for (unsigned i = 0; i < COUNT_OF(contest.waiters); i++) {
        use_node(i + 1);
        contest.waiters[i] = start_gated_compile(1);
        await(counter("remote_waits") == 1);
    }
    use_node(0);
    return contest;
}

static void finish_waiters(const struct contest *contest)
{
    open_gate();
    for (size_t i = 0; i < COUNT_OF(contest->waiters); i++)
        finish_gated_compile(contest->waiters[i], 1);
}

static long long waiters_compiles(void)
{
    use_node(1);
    const long long first = counter("compiles");
    use_node(2);
    return first + counter("compiles");
}

Test(lease, a_live_holder_is_waited_for_beyond_the_life_of_a_note)
{
    use_nginx("");
    const struct contest contest = start_contest();
    await(count_requests("PUT .*note") > LEASE_LIFE_MS / LEASE_RENEWAL_MS + 2);
    cr_expect_lt(count_requests("GET .*note"), 100, "the polls back off");
    finish_waiters(&contest);
    finish_gated_compile(contest.holder, 1);
    cr_expect_eq(waiters_compiles(), 0);
    cr_expect_eq(count_requests("MKCOL .*lease.* 405"), 0);
}

static void expect_takeover(int signal_number)
{
    const struct contest contest = start_contest();
    const pid_t daemon = daemon_pid();
    kill(daemon, SIGSTOP);
    kill(contest.holder, SIGKILL);
    finish(contest.holder);
    kill(daemon, signal_number);
    finish_waiters(&contest);
    cr_expect_eq(waiters_compiles(), 1);
    kill(daemon, SIGKILL);
}

Test(lease, one_node_takes_over_from_a_dead_holder)
{
    use_nginx("");
    expect_takeover(SIGKILL);
}

Test(lease, one_node_takes_over_from_a_frozen_holder)
{
    use_folder();
    expect_takeover(SIGSTOP);
}

Test(lease, one_node_takes_over_when_the_holders_client_leaves)
{
    use_folder();
    expect_takeover(SIGCONT);
}

Test(lease, no_wait_outlasts_the_time_limit)
{
    use_folder();
    close_gate();
    const pid_t holder = start_gated_compile(1);
    await_lease();
    use_node(1);
    setenv("ACCD_TIME_LIMIT", "1s", 1);
    cr_expect_eq(finish(start_gated_compile(1)), 1);
    cr_expect_eq(counter("remote_waits"), 1);
    cr_expect_eq(counter("worker_failures"), 1, "it has tried for itself");
    cr_expect(is_running(holder));
    open_gate();
    finish_gated_compile(holder, 1);
}

Test(lease, a_forged_or_replayed_note_holds_nobody)
{
    use_folder();
    close_gate();
    const pid_t holder = start_gated_compile(1);
    await_lease();
    kill(holder, SIGKILL);
    must_run("cp ../shared/*/*.note genuine");
    finish(holder);
    use_new_node();
    open_gate();
    usleep(LEASE_LIFE_MS * 1000);
    setenv("ACCD_REMOTE_TIMEOUT", "", 1);
    for (const char *const *forgery = STRINGS("cat genuine", "head -c 70 /dev/urandom"); *forgery;
         forgery++) {
        use_new_node();
        must_run("for note in ../shared/*/*.note; do %s >$note; rm -f ${note%%.note}; done",
                 *forgery);
        finish_gated_compile(start_gated_compile(1), 1);
        cr_expect_eq(counter("compiles"), 1);
        cr_expect_eq(counter("remote_waits"), 0);
    }
}

Test(lease, nobody_queues_for_a_result_that_cannot_be_shared)
{
    use_nginx("");
    put_file("k.c", "const char *now = __TIME__;\n");
    for (int node = 0; node < 3; node++) {
        cr_expect_str_eq(origin_of("k.c --arch host -o module"), "uncached");
        use_new_node();
    }
    cr_expect_eq(count_requests("MKCOL .*lease.* 201"), 1);
    cr_expect_eq(stored_objects().count, 0);
}

Test(lease, a_store_without_leases_still_works)
{
    use_nginx(
        "location /plain/ { dav_methods PUT; client_max_body_size 0; create_full_put_path on; }");
    setenv("ACCD_REMOTE", NGINX_URL "/plain", 1);
    const struct ran check = run("accdctl remote check");
    cr_expect_eq(check.status, 1);
    expect_contains(check.output, "Let the server take MKCOL");

    setenv("ACCD_REMOTE_TIMEOUT", "2s", 1);
    for (int number = 1; number <= 3; number++)
        expect_origin(number, "miss");
    cr_expect_eq(count_in_log("has no leases"), 1, "only the first miss waits to learn that");
    use_new_node();
    for (int number = 1; number <= 3; number++)
        expect_origin(number, "hit");
}

Test(lease, a_waiter_that_cannot_see_the_result_yet_compiles_its_own)
{
    use_folder();
    close_gate();
    const pid_t holder = start_gated_compile(1);
    await_lease();
    use_node(1);
    use_mount("-o negative_timeout=300,entry_timeout=0,attr_timeout=0");
    const pid_t waiter = start_gated_compile(1);
    await(counter("remote_waits") == 1);
    open_gate();
    finish_gated_compile(holder, 1);
    finish_gated_compile(waiter, 1);
    cr_expect_eq(counter("misses"), 1);
}
