#include "tests/cluster/cluster.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/file.h>

#include "tests/support/mounts.h"

#define WITH_THIS_TEST "exec setpriv --pdeathsig KILL "

static unsigned node_count;
static VECTOR(pid_t) servers;
static const char *store_folder;
static int gate = -1;

void use_node(unsigned number)
{
    node_count = number >= node_count ? number + 1 : node_count;
    setenv("ACCD_SOCKET", format("%s/node-%u/socket", sandbox_root, number), 1);
    setenv("ACCD_CACHE_DIR", format("%s/node-%u/cache", sandbox_root, number), 1);
}

void use_new_node(void)
{
    kill_daemon(SIGTERM);
    use_node(node_count);
}

long long counter_of_all_nodes(const char *name)
{
    long long sum = 0;
    for (unsigned i = 0; i < node_count; i++) {
        use_node(i);
        sum += counter(name);
    }
    return sum;
}

void cluster_enter(void)
{
    mounts_enter();
    need(unshare(CLONE_NEWNET) == 0, "the right to make a network namespace");
    must_run("ip link set lo up");
    setenv("no_proxy", "*", 1);
    setenv("HOME", sandbox_root, 1);
    /* A busy machine must not make a store look slow. */
    setenv("ACCD_REMOTE_TIMEOUT", "30s", 1);
    use_node(0);
}

void cluster_leave(void)
{
    open_gate();
    FOR_EACH(server, servers) {
        kill(*server, SIGKILL);
        finish(*server);
    }
    for (unsigned i = 0; i < node_count; i++) {
        use_node(i);
        kill_daemon(SIGTERM);
    }
    mounts_leave();
}

void use_folder(void)
{
    store_folder = format("%s/shared", sandbox_root);
    setenv("ACCD_REMOTE", store_folder, 1);
}

static pid_t serve(const char *kind, int port)
{
    const pid_t server = start(WITH_THIS_TEST "'" SOURCE_FOLDER "/scripts/serve-store' %s %s/%s %d",
                               kind, sandbox_root, kind, port);
    PUSH(&test_arena, servers, server);
    return server;
}

pid_t use_nginx(const char *configuration)
{
    need(run("command -v nginx").status == 0, "nginx");
    put_file(format("%s/nginx/test.conf", sandbox_root), configuration);
    const pid_t server = serve("nginx", 8000);
    await(!is_running(server) || *must_run("ss -Hltn sport 8000"));
    cr_assert(is_running(server), "%s", must_run("cat ../nginx/server.log"));
    store_folder = format("%s/nginx/data", sandbox_root);
    setenv("ACCD_REMOTE", NGINX_URL "/accd", 1);
    return server;
}

void use_s3(void)
{
    need(access(SOURCE_FOLDER "/.toolchains/seaweedfs/bin/weed", X_OK) == 0, "SeaweedFS");
    serve("s3", 9000);
    setenv("ACCD_REMOTE", "s3://kernels/team.a|endpoint=http://127.0.0.1:9000", 1);
    setenv("AWS_ACCESS_KEY_ID", "test-id", 1);
    setenv("AWS_SECRET_ACCESS_KEY", "test-secret", 1);
    unsetenv("AWS_SESSION_TOKEN");
    await(run("accdctl remote check | grep -q 'writing *ok' && grep -q 'Registered Volume 7' "
              "../s3/server.log")
              .status == 0);
}

pid_t use_mount(const char *options)
{
    need(run("command -v bindfs && test -w /dev/fuse").status == 0, "bindfs and FUSE");
    must_run("mkdir -p %s /tmp/mounted", store_folder);
    const pid_t server =
        start(WITH_THIS_TEST "bindfs -f %s %s /tmp/mounted 2>/dev/null", options, store_folder);
    PUSH(&test_arena, servers, server);
    await(run("mountpoint /tmp/mounted").status == 0);
    setenv("ACCD_REMOTE", "/tmp/mounted", 1);
    return server;
}

string_list stored_objects(void)
{
    string_list paths = {0};
    string_split(
        &test_arena,
        must_run("find %s -type f ! -name '*.*' -printf '%%T@ %%p\\n' | sort -n | cut -d' ' -f2",
                 store_folder),
        "\n", &paths);
    return paths;
}

long count_requests(const char *pattern)
{
    return strtol(run("grep -Ec '%s' %s/nginx/requests", pattern, sandbox_root).output, NULL, 10);
}

/* A lock, since accd would see any file that opened the gate as a change to the compile's inputs.
 */
void close_gate(void)
{
    if (access("gate", F_OK) < 0) {
        put_file("gate", "");
        put_file("gated-cc",
                 format("#!/bin/sh\ncase $* in *-DGATED*) flock -s 9 9<%s;; esac\nexec cc \"$@\"\n",
                        path_absolute(&test_arena, "gate")));
        must_run("chmod +x gated-cc");
    }
    setenv("ACCD_CC", path_absolute(&test_arena, "gated-cc"), 1);
    gate = open("gate", O_RDONLY | O_CLOEXEC);
    cr_assert_eq(flock(gate, LOCK_EX), 0);
}

void open_gate(void)
{
    close_if_open(&(int){take_fd(&gate)});
}

bool is_at_gate(void)
{
    return run("grep -q -- \"-> FLOCK .*:$(stat -c %%i gate) \" /proc/locks").status == 0;
}

pid_t start_gated_compile(int number)
{
    const char *source = format("%d.c", number);
    if (access(source, F_OK) < 0)
        put_file(source, format("float value(void) { return %d; }\n", number));
    return start("exec accdctl compile %s --arch host -o module-$$ -- -DGATED", source);
}

void finish_gated_compile(pid_t process, int number)
{
    cr_assert_eq(finish(process), 0);
    cr_expect(yields("host", format("module-%d", process), (float)number));
}

void await_lease(void)
{
    await(run("find %s -name '*.note' | grep -q .", store_folder).status == 0);
}
