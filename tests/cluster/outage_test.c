/* Stores that hang, fail, lie or fill up. */
#include <netinet/in.h>
#include <signal.h>
#include <sys/socket.h>

#include "tests/cluster/cluster.h"
#include "tests/support/mounts.h"

CLUSTER_SUITE(outage);

/* Only the first of them may wait for the store. */
static void expect_compiles_without_store(void)
{
    for (int number = 1; number <= 4; number++)
        expect_origin(number, "miss");
    cr_expect_eq(count_in_log("doing without the remote store"), 1);
    const char *stats = must_run("accdctl stats");
    expect_contains(stats, "doing without the remote store");
}

static void expect_recovery_from_freezing(pid_t server)
{
    setenv("ACCD_REMOTE_TIMEOUT", "", 1);
    kill(server, SIGSTOP);
    expect_compiles_without_store();
    cr_expect_eq(count_in_log("does not answer in time"), 1);
    kill(server, SIGCONT);
    await(count_in_log("is back") > 0);
    await(counter("remote_uploads") == 4);
    use_new_node();
    setenv("ACCD_REMOTE_TIMEOUT", "30s", 1);
    for (int number = 1; number <= 4; number++)
        expect_origin(number, "hit");
}

Test(outage, a_frozen_server_is_left_alone_and_gets_the_uploads_later)
{
    expect_recovery_from_freezing(use_nginx(""));
}

Test(outage, a_frozen_file_system_is_left_alone_and_gets_the_uploads_later)
{
    use_folder();
    expect_recovery_from_freezing(use_mount(""));
}

Test(outage, a_black_hole_holds_up_neither_compiles_nor_the_next_daemon)
{
    /* With its backlog full, a socket drops every packet that would open a connection. */
    const struct sockaddr_in address = {AF_INET, htons(8000), {htonl(INADDR_LOOPBACK)}};
    AUTO_CLOSE const int hole = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    AUTO_CLOSE const int plug = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(bind(hole, &address, sizeof address) == 0 && listen(hole, 0) == 0 &&
              connect(plug, &address, sizeof address) == 0);
    setenv("ACCD_REMOTE", NGINX_URL "/accd", 1);
    setenv("ACCD_REMOTE_TIMEOUT", "", 1);
    expect_compiles_without_store();

    const pid_t draining = daemon_pid();
    kill(draining, SIGTERM);
    await(daemon_pid() == 0);
    expect_origin(1, "hit");
    await(!is_running(draining));
}

Test(outage, a_second_store_serves_while_the_first_is_down)
{
    use_folder();
    setenv("ACCD_REMOTE", NGINX_URL "/accd ~/shared", 1);
    expect_compiles_without_store();
    use_new_node();
    expect_origin(1, "hit");
}

Test(outage, a_store_that_makes_up_objects_is_left_alone)
{
    use_nginx("location /liar/ { return 200 'accdenc1 and then quite enough to be an object of "
              "this kind, it seems'; }");
    setenv("ACCD_REMOTE", NGINX_URL "/liar", 1);
    expect_compiles_without_store();
    const char *output = run("accdctl remote check").output;
    expect_contains(output, "an object that nobody wrote");
}

Test(outage, a_full_store_is_still_read_and_is_written_once_there_is_room)
{
    use_folder();
    mount_disk("../shared", "256k");
    expect_origin(1, "miss");
    use_new_node();
    fill_disk("../shared", 0);
    expect_origin(2, "miss");
    await(count_in_log("cannot publish.*No space") > 0);
    expect_origin(1, "hit");
    const char *output = run("accdctl remote check").output;
    expect_contains(output, "accdctl remote prune");
    must_run("rm ../shared/filler");
    use_new_node();
    expect_origin(2, "hit");
    cr_expect_str_empty(must_run("find ../shared -name '*draft*'"));
}

Test(outage, a_store_that_refuses_writes_is_still_read)
{
    use_nginx("location /closed/ { alias data/accd/; limit_except GET { deny all; } }");
    expect_origin(1, "miss");
    use_new_node();
    setenv("ACCD_REMOTE", NGINX_URL "/closed", 1);
    setenv("ACCD_REMOTE_TIMEOUT", "2s", 1);
    expect_origin(2, "miss");
    await(count_in_log("cannot publish.*403") == 1);
    expect_origin(1, "hit");
}

Test(outage, a_daemon_that_goes_idle_finishes_its_uploads)
{
    const pid_t server = use_nginx("");
    setenv("ACCD_REMOTE_TIMEOUT", "", 1);
    setenv("ACCD_IDLE_TIMEOUT", "1s", 1);
    kill(server, SIGSTOP);
    expect_origin(1, "miss");
    await(count_in_log("stopping: idle") > 0);
    kill(server, SIGCONT);
    await(stored_objects().count == 1);
}

Test(outage, a_late_answer_still_beats_a_long_compile)
{
    const pid_t server = use_nginx("");
    close_gate();
    open_gate();
    finish_gated_compile(start_gated_compile(1), 1);
    use_new_node();
    close_gate();
    setenv("ACCD_REMOTE_TIMEOUT", "", 1);
    kill(server, SIGSTOP);
    const pid_t compile = start_gated_compile(1);
    await(is_at_gate());
    kill(server, SIGCONT);
    finish_gated_compile(compile, 1);
    cr_expect_eq(counter("remote_hits"), 1);
    cr_expect_eq(counter("compiles"), 0);
}

Test(outage, an_object_that_goes_while_it_is_read_is_a_miss)
{
    use_folder();
    expect_origin(1, "miss");
    use_new_node();
    const char *object = stored_objects().items[0];
    for (const char *const *error = STRINGS("ESTALE", "EBUSY", "ENOENT", "EIO"); *error; error++) {
        must_run("accdctl stats; rm -f attached");
        const pid_t tracer =
            start("exec strace -f -P %s -e trace=read -e inject=read:error=%s -p %d 2>attached",
                  object, *error, daemon_pid());
        await(run("grep -q attached attached").status == 0);
        expect_origin(1, "miss");
        kill(tracer, SIGINT);
        finish(tracer);
        cr_expect_eq(count_in_log("doing without"), equals(*error, "EIO"));
        use_new_node();
    }
}
