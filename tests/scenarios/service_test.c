/* The system service and the units, with real users and systemd's own socket activation. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/install.h"
#include "protocol/endpoint.h"
#include "tests/support/modules.h"

/* Accounts that every system has. */
#define ANN "setpriv --reuid=1 --regid=1 --groups=7,8 "
#define BOB "setpriv --reuid=65534 --regid=65534 --clear-groups "
#define COMPILE "accdctl compile -v k.c --arch host -o out/$$"
#define HANGING_SOURCE "#include \"fifo\"\nfloat value(void) { return 1; }\n"

static pid_t service;
static int notices;

/* Other users may not be able to reach the build folder. */
static void install(void)
{
    sandbox_enter();
    must_run("chmod 755 .. . && chmod 1777 ../tmp && mkdir -m 1777 out ../runtime && "
             "cmake --install %s --prefix ../prefix",
             install_path(&test_arena, "."));
    setenv("PATH", format("%s/prefix/bin:%s", sandbox_root, getenv("PATH")), 1);
    put_file("k.c", "float value(void) { return 1; }\n");
}

static void stop_service(void)
{
    if (service > 0) {
        const char *daemons = run("pgrep -d ' ' -P %d", service).output;
        run("kill %d %s", service, daemons);
        finish(service);
    }
    sandbox_leave();
}

TestSuite(service, .init = install, .fini = stop_service, .timeout = 300);

static void await_notice(const char *state)
{
    char notice[64] = "";
    while (!equals(notice, state)) {
        cr_assert_eq(poll(&(struct pollfd){notices, POLLIN, 0}, 1, 60000), 1, "no %s", state);
        const ssize_t got = recv(notices, notice, sizeof notice - 1, 0);
        notice[got > 0 ? got : 0] = '\0';
    }
}

/* Its output stands in for the journal. */
static void activate(const char *path, const char *variables, const char *command)
{
    const char *notify = format("%s/notify", sandbox_root);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    stpcpy(address.sun_path, notify);
    notices = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    cr_assert_eq(bind(notices, (struct sockaddr *)&address, sizeof address), 0);
    put_file("../log", "");
    service =
        start("exec systemd-socket-activate -l %s -E NOTIFY_SOCKET=%s -E TMPDIR "
              "-E XDG_CONFIG_HOME -E JOURNAL_STREAM=$(stat -c %%d:%%i ../log) %s %s 2>>../log",
              path, notify, variables, command);
    await(count_in_log("Listening on") > 0);
}

/* A user's own daemon would have its socket and cache in folders of the sandbox. */
static void start_service(const char *variables, const char *command)
{
    need(geteuid() == 0, "root, to act as other users");
    for (const char *const *name =
             STRINGS("ACCD_SOCKET", "ACCD_CACHE_DIR", "ACCD_LOG", "ACCD_IDLE_TIMEOUT");
         *name; name++)
        unsetenv(*name);
    setenv("XDG_RUNTIME_DIR", format("%s/runtime", sandbox_root), 1);
    setenv("XDG_CACHE_HOME", format("%s/runtime/cache", sandbox_root), 1);
    activate(getenv("ACCD_SYSTEM_SOCKET"), format("-E ACCD_SYSTEM_CACHE_DIR %s", variables),
             command);
    must_run("chmod 666 $ACCD_SYSTEM_SOCKET");
}

static pid_t daemon_of(uid_t user)
{
    return (pid_t)strtol(run("pgrep -P %d -u %u", service, user).output, NULL, 10);
}

/* Ends the one that a client has started, and returns whether there was one. */
static bool had_own_daemon(void)
{
    const struct ran found = run("pgrep -f '[a]ccd --detach --socket %s/'", sandbox_root);
    const pid_t daemon = (pid_t)strtol(found.output, NULL, 10);
    if (daemon > 0) {
        kill(daemon, SIGTERM);
        await(!is_running(daemon));
    }
    return daemon > 0;
}

Test(service, users_are_served_apart)
{
    start_service("-E SECRET=1", "accd --system");
    expect_contains(must_run(ANN COMPILE), "host: miss");
    expect_contains(must_run(ANN COMPILE), "host: hit");
    expect_contains(must_run(ANN "accdctl stats"), "the system service");
    expect_contains(must_run(BOB "accdctl stats --json"), "\"entries\": 0");
    cr_expect_eq(run(BOB "accdctl list | grep k.c").status, 1);
    must_run(BOB "accdctl clear");
    expect_contains(must_run(ANN "accdctl list"), "k.c");
    expect_contains(must_run(BOB COMPILE), "host: miss");
    cr_expect_not(had_own_daemon());
    expect_contains(must_run("ACCD_SOCKET=/dev/null/none accdctl stats | grep ^daemon"), "50.0%");

    const char *status = get_file(format("/proc/%d/status", daemon_of(1))).data;
    expect_contains(status, "Uid:\t1\t1\t1\t1\nGid:\t1\t1\t1\t1\n");
    expect_contains(status, "Groups:\t7 8 \n");
    expect_contains(status, "CapPrm:\t0000000000000000\n");
    expect_lacks(must_run("strings /proc/%d/environ", daemon_of(1)), "SECRET");
    expect_lacks(must_run("ls -l /proc/%d/fd", daemon_of(1)), format("%s/log", sandbox_root));

    const char *const attempts[] = {
        "ls .",          "ls 1",       "cat 1/cache.db", "touch 1/planted",
        "rm 1/cache.db", "mv 1 taken", "mkdir 2"};
    for (size_t i = 0; i < COUNT_OF(attempts); i++)
        expect_contains(run("cd ../system-cache && " BOB "%s", attempts[i]).output,
                        "Permission denied");
    must_run(BOB "rm -r ../system-cache/65534/cache.db");
    expect_contains(must_run(BOB COMPILE), "host: miss");
    expect_contains(must_run(ANN COMPILE), "host: hit");

    put_file("k.c", "#include \"private.h\"\n");
    put_file("private.h", "float value(void) { return 2; }\n");
    must_run("chgrp 7 private.h && chmod 640 private.h");
    expect_contains(must_run(ANN COMPILE), "host: miss");
    expect_contains(run(BOB COMPILE).output, "Permission denied");

    must_run("rm -r ../system-cache");
    await(!daemon_of(1));
    expect_contains(must_run(ANN COMPILE), "host: miss");
    cr_expect_not(had_own_daemon());
}

Test(service, whoever_it_does_not_suit_gets_a_daemon_of_their_own)
{
    start_service("", "accd --system");
    must_run(ANN COMPILE);
    const struct {
        const char *client;
        const char *outcome;
    } others[] = {{"setpriv --reuid=1 --regid=1 --groups=7 ", "host: hit"},
                  {"unshare -m " ANN, "host: hit"},
                  {ANN "env ACCD_MAX_SIZE=1G ", "host: miss"}};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        expect_contains(must_run("%s" COMPILE, others[i].client), others[i].outcome);
        cr_expect(had_own_daemon(), "%s", others[i].client);
    }
    must_run("rm -r ../runtime/*; setpriv --reuid=54321 --regid=1 --clear-groups " COMPILE);
    cr_expect(had_own_daemon());
    cr_expect_neq(access("../system-cache/54321", F_OK), 0);
    cr_expect_gt(count_in_log("^<4>cannot find an account for uid 54321"), 0);
}

/* As much of the unit's confinement as can be had without systemd. */
Test(service, it_works_with_the_rights_that_its_unit_leaves)
{
    start_service("", "sh -c 'exec unshare -m setpriv --no-new-privs "
                      "--bounding-set=-all,+setuid,+setgid,+chown ../prefix/bin/accd --system "
                      "</proc/self/ns/mnt'");
    expect_contains(must_run(ANN COMPILE), "host: miss");
    cr_expect_not(had_own_daemon());
    expect_contains(must_run(COMPILE), "host: miss");
    cr_expect(had_own_daemon());
}

Test(service, a_client_trusts_only_root_there)
{
    need(geteuid() == 0, "root, to act as other users");
    must_run("chmod 1777 ..");
    const pid_t impostor = start("exec " BOB "systemd-socket-activate -l $ACCD_SYSTEM_SOCKET sleep "
                                 "600 2>/dev/null");
    await(endpoint_connect_to_system(format("%s/system-socket", sandbox_root)) == -EPERM);
    kill(impostor, SIGTERM);
    finish(impostor);
}

Test(service, one_user_cannot_take_it_all)
{
    start_service("-E ACCD_USER_WORKERS=1 -E ACCD_USER_MEMORY=200M", "accd --system");
    put_file("grows.c", "#include \"/dev/zero\"\n");
    expect_contains(
        run(ANN "env ACCD_MEMORY_LIMIT=0 accdctl compile grows.c --arch host -o out/x").output,
        "memory limit of 200 MiB");

    must_run("mkfifo -m 666 fifo");
    pid_t hung[2];
    for (size_t i = 0; i < COUNT_OF(hung); i++) {
        put_file(format("%zu.c", i), HANGING_SOURCE);
        hung[i] = start("exec " ANN "accdctl compile %zu.c --arch host -o out/x 2>/dev/null", i);
    }
    const char *count_workers = format("pgrep -c -P $(pgrep -P %d)", daemon_of(1));
    await(equals(run("%s", count_workers).output, "1\n"));
    expect_contains(must_run(BOB COMPILE), "host: miss");
    cr_expect_str_eq(run("%s", count_workers).output, "1\n");

    kill(daemon_of(1), SIGSTOP);
    for (size_t i = 0; i < COUNT_OF(hung); i++) {
        kill(hung[i], SIGKILL);
        finish(hung[i]);
    }
    cr_assert_eq(seteuid(1), 0);
    for (int i = 0; i < 5000; i++)
        close(endpoint_connect_to_system(getenv("ACCD_SYSTEM_SOCKET")));
    cr_assert_eq(seteuid(0), 0);
    expect_contains(must_run(BOB COMPILE), "host: hit");
    cr_expect_not(had_own_daemon());
    expect_contains(must_run(ANN "accdctl stats"), "your own daemon");
    cr_expect(had_own_daemon());
    kill(daemon_of(1), SIGKILL);
    await(!daemon_of(1));
    expect_contains(must_run(ANN COMPILE), "host: miss");
}

Test(service, a_reload_lets_the_work_in_flight_finish)
{
    start_service("", "accd --system");
    must_run(ANN COMPILE);
    await_notice("READY=1");
    await_notice("WATCHDOG=1");
    const pid_t old = daemon_of(1);
    put_file("slow-cc", "#!/bin/sh\ncase \"$*\" in *SLOW*) [ -e out/go ] || { touch out/begun; "
                        "until [ -e out/go ]; do sleep 0.05; done; }; esac\nexec cc \"$@\"\n");
    must_run("chmod 755 slow-cc");
    const pid_t client =
        start("exec " ANN "env ACCD_CC=./slow-cc " COMPILE " -- -DSLOW 2>out/said");
    await(access("out/begun", F_OK) == 0);

    put_file("../config/accd/accd.conf", "max_size = many\n");
    kill(service, SIGHUP);
    await(count_in_log("^<4>keeping the old settings.*max_size") == 1);
    put_file("../config/accd/accd.conf", "max_size = 1M\n");
    kill(service, SIGHUP);
    await(count_in_log("^<6>reloaded") == 1);
    await_notice("RELOADING=1");
    must_run("rm ../config/accd/accd.conf");
    expect_contains(must_run(ANN "accdctl stats --json"), "\"max_bytes\": 1048576");
    cr_expect(is_running(old));
    put_file("out/go", "");
    cr_expect_eq(finish(client), 0);
    expect_lacks(get_file("out/said").data, "daemon");
    await(!is_running(old));

    const pid_t new = daemon_of(1);
    kill(service, SIGTERM);
    cr_expect_eq(finish(service), 0);
    service = 0;
    await(!is_running(new));
    expect_contains(must_run(ANN COMPILE), "host: hit");
    cr_expect(had_own_daemon());
}

Test(service, a_users_daemon_can_be_activated_and_reloaded)
{
    cr_assert_eq(folder_create("../run"), 0);
    activate(getenv("ACCD_SOCKET"), "-E ACCD_CACHE_DIR", "accd");
    cr_expect_str_eq(origin_of("k.c --arch host -o k"), "miss");
    cr_expect_eq(daemon_pid(), service);
    await_notice("READY=1");
    await_notice("WATCHDOG=1");
    put_file("../config/accd/accd.conf", "max_size = 1k\n");
    kill(service, SIGHUP);
    await(count_in_log("^<6>reloaded") == 1);
    cr_expect_eq(counter("max_bytes"), 1024);
    await(counter("entries") == 0);
}

Test(service, doctor_says_who_serves)
{
    start_service("", "accd --system");
    expect_contains(must_run(ANN "accdctl doctor"), "the system service, at ");
    expect_contains(must_run("ACCD_WORKERS=1 accdctl doctor"), "drop your own daemon settings");
    cr_expect(had_own_daemon());
}

Test(service, systemd_accepts_the_units)
{
    cr_expect_str_eq(must_run("systemd-analyze verify ../prefix/lib/systemd/system/*"), "");
    cr_expect_str_eq(must_run("XDG_RUNTIME_DIR=$PWD/out systemd-analyze --user verify "
                              "../prefix/lib/systemd/user/*"),
                     "");
    must_run("systemd-analyze security --offline=true --threshold=35 "
             "../prefix/lib/systemd/system/accd.service");
}
