/* The daemon's life, and what it does when clients and workers misbehave. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "protocol/endpoint.h"
#include "protocol/frame.h"
#include "tests/support/modules.h"

SANDBOX_SUITE(daemon);

#define SOURCE "float value(void) { return 11.5f; }" VALUE_KERNEL
#define COMPILE "accdctl compile k.c --arch host -o module"

EVERY_TARGET_TEST(daemon, many_first_requests_make_one_daemon_and_one_compile)
{
    put_file("k.c", SOURCE);
    pid_t clients[32];
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        clients[i] = start("exec accdctl compile k.c --arch %s -o module-%zu 2>>errors", arch, i);
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        cr_expect_eq(finish(clients[i]), 0);
    cr_expect_str_empty(get_file("errors").data);
    must_run("for module in module-*; do cmp module-0 $module || exit; done");
    cr_expect_eq(count_in_log("listening on"), 1);
    cr_expect_eq(count_in_log("locked\\|busy"), 0);
    cr_expect_eq(counter("compiles"), 1);
    cr_expect_eq(counter("requests"), 32);
    cr_expect_eq(counter("hits"), 31);
}

Test(daemon, several_daemons_share_one_new_database)
{
    put_file("k.c", SOURCE);
    setenv("ACCD_IDLE_TIMEOUT", "1", 1);
    pid_t clients[6];
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        clients[i] = start("ACCD_SOCKET=../run/%zu exec " COMPILE " -DN=%zu 2>>errors", i, i);
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        cr_expect_eq(finish(clients[i]), 0);
    cr_expect_str_empty(get_file("errors").data);
    cr_expect_eq(counter("entries"), COUNT_OF(clients));
    cr_expect_str_eq(origin_of("k.c --arch host -o module -DN=3"), "hit");
    await(count_in_log("stopping") >= (long)COUNT_OF(clients));
}

Test(daemon, it_lets_go_of_the_callers_pipes_and_pinning)
{
    put_file("k.c", SOURCE);
    /* `cat` ends only when every writer has. */
    must_run("taskset -c %d " COMPILE " 2>&1 7>&1 | cat", sched_getcpu());
    const pid_t daemon = daemon_pid();
    cr_expect_eq(getsid(daemon), daemon);
    const char *own = must_run("grep Cpus_allowed_list /proc/%d/status", daemon);
    cr_expect_str_eq(own, must_run("taskset -c 0-1023 grep Cpus_allowed_list /proc/self/status"));
    cr_expect_eq(count_in_log(format("with %ld workers",
                                     strtol(must_run("taskset -c 0-1023 nproc"), NULL, 10))),
                 1);
}

Test(daemon, it_exits_when_idle_and_takes_its_workers_along)
{
    put_file("k.c", SOURCE);
    setenv("ACCD_IDLE_TIMEOUT", "1500ms", 1);
    must_run(COMPILE);
    const pid_t daemon = daemon_pid();
    const pid_t parent = (pid_t)strtol(must_run("pgrep -P %d", daemon), NULL, 10);
    await(!is_running(daemon) && !is_running(parent));
    cr_expect_str_empty(must_run("ls ../run"));
    cr_expect_str_eq(origin_of("k.c --arch host -o module"), "hit");
}

Test(daemon, a_second_one_on_the_same_socket_refuses_to_start)
{
    const pid_t first = start("exec accd");
    await(daemon_pid() == first);
    const struct ran second = run("accd");
    cr_expect_eq(second.status, 1);
    expect_contains(second.output, "another daemon does");
    kill(first, SIGTERM);
    cr_expect_eq(finish(first), 0);
}

Test(daemon, default_sockets_differ_by_job_and_settings)
{
    put_file("k.c", SOURCE);
    unsetenv("ACCD_SOCKET");
    unsetenv("ACCD_CACHE_DIR");
    setenv("HOME", format("%s/home", sandbox_root), 1);
    setenv("XDG_RUNTIME_DIR", sandbox_root, 1);
    must_run(COMPILE " && " COMPILE " && SLURM_JOB_ID=7 " COMPILE " && ACCD_WORKERS=1 " COMPILE);
    cr_expect_eq(count_in_log("listening on"), 3);
    cr_expect_eq(counter("hits"), 3, "they share one database");
    must_run("test -f ../home/.cache/accd/cache.db && rm ../accd/*.sock");
    await(count_in_log("stopping") == 3);
}

Test(daemon, a_socket_path_may_be_long)
{
    put_file("k.c", SOURCE);
    setenv("ACCD_SOCKET", format("%s/%0150d/socket", sandbox_root, 0), 1);
    cr_expect_str_eq(origin_of("k.c --arch host -o module"), "miss");
}

/* A compile that goes on until release(): it reads its header from a pipe. */
struct held {
    pid_t client;
    int pipe_fd;
};

static pid_t start_held(const char *arch, const char *name)
{
    put_file(format("%s.c", name), format("#include \"%s.h\"\n" SOURCE, name));
    cr_assert(mkfifo(format("%s.h", name), 0600) == 0 || errno == EEXIST);
    return start("exec accdctl compile %s.c --arch %s -o %s 2>%s.log", name, arch, name, name);
}

static struct held hold(const char *name)
{
    struct held held = {start_held("host", name), -1};
    await((held.pipe_fd = open(format("%s.h", name), O_WRONLY | O_NONBLOCK | O_CLOEXEC)) >= 0);
    return held;
}

static int release(struct held held)
{
    close(held.pipe_fd);
    return finish(held.client);
}

static bool has_reader(struct held held)
{
    signal(SIGPIPE, SIG_IGN);
    return write(held.pipe_fd, " ", 1) == 1;
}

Test(daemon, compiles_run_side_by_side_and_hits_pass_them)
{
    setenv("ACCD_WORKERS", "2", 1);
    put_file("k.c", SOURCE);
    must_run(COMPILE);
    const struct held first = hold("first");
    const struct held second = hold("second");
    const pid_t queued = start("exec " COMPILE " -DQUEUED 2>queued.log");
    cr_expect_str_eq(origin_of("k.c --arch host -o hit"), "hit");
    /* Long enough for clients to give up on a daemon that sent no heartbeats. */
    usleep((SILENCE_LIMIT_MS + 500) * 1000);
    cr_expect(is_running(queued), "there are only two workers");
    cr_expect_eq(release(first), 0);
    cr_expect_eq(finish(queued), 0);
    cr_expect_str_empty(get_file("queued.log").data);
    cr_expect_eq(release(second), 0);
    cr_expect_eq(counter("compiles"), 4);
}

Test(daemon, a_compile_that_nobody_waits_for_is_stopped)
{
    const struct held held = hold("held");
    kill(held.client, SIGKILL);
    finish(held.client);
    await(!has_reader(held));
    await(!*must_run("ls $TMPDIR"));
}

Test(daemon, a_client_outlives_a_daemon_that_is_killed_mid_compile)
{
    const struct held held = hold("held");
    must_run("touch header && mv header held.h");
    kill_daemon(SIGKILL);
    cr_expect_eq(finish(held.client), 0);
    cr_expect(yields("host", "held", 11.5f));
    await(!has_reader(held));
    await(!*must_run("ls $TMPDIR"));
}

Test(daemon, a_killed_warm_parent_is_replaced)
{
    put_file("k.c", SOURCE);
    must_run(COMPILE);
    kill((pid_t)strtol(must_run("pgrep -P %d", daemon_pid()), NULL, 10), SIGKILL);
    cr_expect_str_eq(origin_of("k.c --arch host -o module -DOTHER"), "miss");
}

Test(daemon, a_frozen_warm_parent_is_replaced)
{
    put_file("k.c", SOURCE);
    must_run(COMPILE);
    const pid_t parent = (pid_t)strtol(must_run("pgrep -P %d", daemon_pid()), NULL, 10);
    kill(parent, SIGSTOP);
    cr_expect_str_eq(origin_of("k.c --arch host -o module -DOTHER"), "miss");
    await(!is_running(parent));
}

Test(daemon, a_compiler_that_hangs_while_loading_goes_with_the_daemon)
{
    put_file("k.c", SOURCE);
    put_file("mycc", "#!/bin/sh\nread line < $0.pipe\n");
    must_run("chmod +x mycc && mkfifo mycc.pipe");
    struct held held = {start("ACCD_CC=./mycc exec " COMPILE), -1};
    await((held.pipe_fd = open("mycc.pipe", O_WRONLY | O_NONBLOCK | O_CLOEXEC)) >= 0);
    kill(held.client, SIGKILL);
    finish(held.client);
    kill_daemon(SIGTERM);
    await(!has_reader(held) && !*must_run("ls $TMPDIR"));
}

Test(daemon, a_queued_compile_outlives_the_request_that_began_it)
{
    setenv("ACCD_WORKERS", "1", 1);
    put_file("k.c", "#include \"h.h\"\nfloat value(void) { return VALUE; }\n");
    put_file("h.h", "#define VALUE 1\n");
    let_files_settle();
    must_run(COMPILE);
    const struct held held = hold("held");
    put_file("h.h", "#define VALUE 2\n");
    const pid_t first = start("exec " COMPILE);
    await(count_in_log("asks again") == 1);
    const pid_t second = start("exec " COMPILE);
    await(count_in_log("asks again") == 2);
    cr_expect_eq(counter("hits"), 0);
    kill(first, SIGKILL);
    finish(first);
    cr_expect_eq(release(held), 0);
    cr_expect_eq(finish(second), 0);
    cr_expect(yields("host", "module", 2));
    cr_expect_eq(count_in_log("listening on"), 1);
}

Test(daemon, a_request_does_not_inherit_an_earlier_ones_hang)
{
    setenv("ACCD_TIME_LIMIT", "2s", 1);
    const struct held held = hold("held");
    must_run("touch header && mv header held.h && accdctl compile held.c --arch host -o module");
    cr_expect_eq(finish(held.client), 1);
}

Test(daemon, the_first_clients_soft_limits_are_not_everyones)
{
    put_file("k.c", SOURCE);
    must_run("ulimit -S -f 8 && accdctl stats");
    cr_expect_str_eq(origin_of("k.c --arch host -o module"), "miss");
}

static void expect_uncached_failure(const char *arch, const char *arguments, const char *message)
{
    for (int i = 0; i < 2; i++) {
        const struct ran ran = run("accdctl compile --arch %s -o module %s", arch, arguments);
        cr_expect_eq(ran.status, 1);
        expect_contains(ran.output, message);
    }
    cr_expect_eq(counter("worker_failures"), 2);
    cr_expect_eq(counter("entries"), 0);
    cr_expect_str_empty(must_run("ls $TMPDIR"));
    unsetenv("ACCD_TIME_LIMIT");
    unsetenv("ACCD_MEMORY_LIMIT");
    put_file("good.c", SOURCE);
    cr_expect_str_eq(origin_of("good.c --arch %s -o module", arch), "miss");
    cr_expect_eq(count_in_log("listening on"), 1);
}

#define EXPONENTIAL_MACRO                                                                 \
    "#define A(x) x x x x x x x x\n#define B(x) A(A(A(A(x))))\n#define C(x) B(B(B(x)))\n" \
    "int n = C(+1);\n"

EVERY_TARGET_TEST(daemon, a_hang_ends_at_the_time_limit)
{
    put_file("k.c", EXPONENTIAL_MACRO);
    setenv("ACCD_TIME_LIMIT", "300ms", 1);
    expect_uncached_failure(arch, "k.c", "time limit of 0.3 s");
}

EVERY_TARGET_TEST(daemon, growth_ends_at_the_memory_limit)
{
    put_file("k.c", EXPONENTIAL_MACRO);
    setenv("ACCD_MEMORY_LIMIT", "300M", 1);
    expect_uncached_failure(arch, "k.c", "memory limit of 300 MiB");
}

Test(daemon, a_crash_fails_one_request)
{
    need_compiler("gfx90a");
    must_run("printf 'int n = %%s1;' $(head -c 100000 /dev/zero | tr '\\0' '!') > k.c");
    expect_uncached_failure("gfx90a", "k.c", "the compiler crashed: Segmentation fault");
}

Test(daemon, a_compiler_that_exits_fails_one_request)
{
    need_compiler("gfx90a");
    put_file("k.c", SOURCE);
    expect_uncached_failure("gfx90a", "k.c -- -mllvm -bogus", "exited with status 1");
}

Test(daemon, a_full_disk_is_not_cached_as_an_error)
{
    put_file("k.c", SOURCE);
    put_file("mycc", "#!/bin/sh\ncase \"$*\" in *-DFULL*) exec cc -xc -E /dev/null -o /dev/full;; "
                     "esac\nexec cc \"$@\"\n");
    must_run("chmod +x mycc");
    setenv("ACCD_CC", "./mycc", 1);
    expect_uncached_failure("host", "k.c -DFULL", "No space left");
}

static void expect_result_without_daemon(const char *prefix, const char *reason)
{
    put_file("k.c", SOURCE);
    expect_contains(must_run("%s " COMPILE, prefix), reason);
    cr_expect(yields("host", "module", 11.5f));
}

Test(daemon, a_frozen_one_is_done_without)
{
    counter("requests");
    kill(daemon_pid(), SIGSTOP);
    expect_result_without_daemon("", "it does not answer");
}

Test(daemon, none_is_started_when_disabled)
{
    expect_result_without_daemon("ACCD_DISABLE=1", "ACCD_DISABLE is set");
    cr_expect_eq(daemon_pid(), 0);
    cr_expect_neq(access("../cache", F_OK), 0);
}

Test(daemon, a_file_in_place_of_its_socket_is_left_alone)
{
    put_file(getenv("ACCD_SOCKET"), "precious");
    expect_result_without_daemon("", "it failed to start");
    cr_expect_str_eq(get_file(getenv("ACCD_SOCKET")).data, "precious");
}

Test(daemon, a_client_of_another_version_still_gets_its_result)
{
    put_file("k.c", SOURCE);
    folder_create("../run");
    AUTO_CLOSE const int listener = endpoint_bind(getenv("ACCD_SOCKET"));
    cr_assert_eq(listen(listener, 1), 0);
    const pid_t client = start("exec " COMPILE " 2>log");
    AUTO_CLOSE int connection = -1;
    await((connection = accept(listener, NULL, NULL)) >= 0);
    struct frame_header newer = frame_header_for(0);
    newer.version++;
    cr_assert_eq(fd_write_all(connection, &newer, sizeof newer), 0);
    cr_expect_eq(finish(client), 0);
    expect_contains(get_file("log").data, "another version");
    cr_expect(yields("host", "module", 11.5f));
}

/* Returns how many bytes the daemon sends before it hangs up. */
static ssize_t send_and_await_hangup(struct frame_header header, const char *payload,
                                     struct frame_header *ret)
{
    AUTO_CLOSE const int fd = endpoint_connect(getenv("ACCD_SOCKET"));
    cr_assert_eq(fd_write_all(fd, &header, sizeof header), 0);
    cr_assert_eq(fd_write_all(fd, payload, strlen(payload)), 0);
    ssize_t got;
    await((got = recv(fd, ret, sizeof *ret, 0)) >= 0);
    return got;
}

Test(daemon, bad_messages_end_only_their_connection)
{
    counter("requests");
    const pid_t daemon = daemon_pid();
    struct frame_header reply;
    struct frame_header newer = frame_header_for(0);
    newer.version++;
    cr_expect_eq(send_and_await_hangup(newer, "", &reply), sizeof reply);
    cr_expect_eq(reply.version, PROTOCOL_VERSION);
    cr_expect_eq(send_and_await_hangup((struct frame_header){"GET ", 1, 1}, "", &reply), 0);
    cr_expect_eq(send_and_await_hangup(frame_header_for(REQUEST_SIZE_LIMIT + 1), "", &reply), 0);
    cr_expect_eq(send_and_await_hangup(frame_header_for(4), "\xff\xff\xff\xff", &reply), 0);
    cr_expect_eq(counter("requests"), 0);
    cr_expect_eq(daemon_pid(), daemon);
}

#define NOBODY 65534

Test(daemon, neither_side_trusts_another_user)
{
    need(geteuid() == 0, "root, to act as another user");
    counter("requests");
    must_run("chmod 711 .. ../run && chmod 777 $ACCD_SOCKET");
    cr_assert_eq(seteuid(NOBODY), 0);
    const int refused = endpoint_connect(getenv("ACCD_SOCKET"));
    cr_assert_eq(seteuid(0), 0);
    cr_expect_eq(refused, -EPERM);
    await(count_in_log("dropped a client: Operation not permitted") == 1);
}

Test(daemon, a_client_in_another_mount_namespace_gets_its_own_files)
{
    need(run("unshare -m true").status == 0, "the right to make a mount namespace");
    put_file("k.c", "#include \"inc/h.h\"\nfloat value(void) { return VALUE; }\n");
    put_file("inc/h.h", "#define VALUE 11.5f\n");
    put_file("other/h.h", "#define VALUE 22.5f\n");
    must_run(COMPILE " && unshare -m sh -c 'mount --bind other inc && " COMPILE "'");
    cr_expect(yields("host", "module", 22.5f));
    cr_expect_eq(counter("requests"), 1);
}

Test(daemon, idle_connections_make_way_for_new_ones)
{
    put_file("k.c", SOURCE);
    must_run("ulimit -n 100 && accd --detach");
    int idle[200];
    for (size_t i = 0; i < COUNT_OF(idle); i++)
        cr_assert_geq(idle[i] = endpoint_connect(getenv("ACCD_SOCKET")), 0);
    cr_expect_str_eq(origin_of("k.c --arch host -o module"), "miss");
    cr_expect_eq(recv(idle[0], &(char){0}, 1, MSG_DONTWAIT), 0);
    cr_expect_eq(recv(idle[COUNT_OF(idle) - 1], &(char){0}, 1, MSG_DONTWAIT), -1);
}
