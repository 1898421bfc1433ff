/* Clients that stall, vanish, crowd or ask too much, and descriptors that run out. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "client/accd.h"
#include "protocol/endpoint.h"
#include "protocol/frame.h"
#include "tests/preload/scripts.h"
#include "tests/support/faults.h"

SANDBOX_SUITE(client_fault);

enum { PATIENCE_MS = 60 * 1000 };

/* The frame that accdctl sends for a source, for the test to send in its own way. */
static struct text capture_request(const char *source)
{
    put_file("k.c", source);
    AUTO_CLOSE const int listener = endpoint_bind("../capture");
    cr_assert_eq(listen(listener, 1), 0);
    const pid_t client =
        start("ACCD_SOCKET=../capture exec accdctl compile k.c --arch host -o module");
    AUTO_CLOSE int connection = -1;
    await((connection = accept(listener, NULL, NULL)) >= 0);
    const Wire__Request *request;
    cr_assert_eq(frame_receive(&test_arena, connection, &wire__request__descriptor, 0, &request),
                 0);
    kill(client, SIGKILL);
    finish(client);
    const blob payload = message_pack(&test_arena, &request->base);
    const struct frame_header header = frame_header_for(payload.len);
    struct text frame = {.arena = &test_arena};
    text_add(&frame, &header, sizeof header);
    text_add(&frame, payload.data, payload.len);
    return frame;
}

static int connect_and_send(const char *data, size_t size)
{
    int fd;
    await((fd = endpoint_connect(getenv("ACCD_SOCKET"))) >= 0);
    cr_assert_eq(fd_write_all(fd, data, size), 0);
    return fd;
}

static bool gets_module_with(int fd, const char *marker)
{
    AUTO_ARENA struct arena arena = {0};
    const Wire__Reply *reply;
    return frame_receive(&arena, fd, &wire__reply__descriptor, PATIENCE_MS, &reply) == 0 &&
           memmem(reply->result.data, reply->result.len, marker, strlen(marker));
}

static long count_descriptors(pid_t process, const char *kind)
{
    return strtol(run("ls -l /proc/%d/fd | grep -c '> %s'", process, kind).output, NULL, 10);
}

Test(client_fault, slow_and_vanished_ones_hold_nobody_up)
{
    /* Its module does not fit a socket's buffer. */
    const struct text frame = capture_request("char text[4 << 20] = \"marker\";");
    expect_origin(1, "miss");
    const pid_t daemon = daemon_pid();
    const long sockets = count_descriptors(daemon, "socket");
    const size_t cuts[] = {0, 5, sizeof(struct frame_header), frame.length - 1, frame.length};
    int slow[COUNT_OF(cuts)];
    for (size_t i = 0; i < COUNT_OF(cuts); i++) {
        slow[i] = connect_and_send(frame.data, cuts[i]);
        close(connect_and_send(frame.data, cuts[i]));
    }
    await(counter("entries") == 2);
    const int gone_mid_reply = connect_and_send(frame.data, frame.length);
    await(recv(gone_mid_reply, &(char){0}, 1, 0) == 1);
    close(gone_mid_reply);
    expect_origin(1, "hit");
    expect_origin(2, "miss");

    for (size_t i = 0; i < COUNT_OF(cuts); i++) {
        cr_assert_eq(fd_write_all(slow[i], frame.data + cuts[i], frame.length - cuts[i]), 0);
        cr_expect(gets_module_with(slow[i], "marker"), "cut after %zu bytes", cuts[i]);
        close(slow[i]);
    }
    cr_expect_eq(daemon_pid(), daemon);
    await(count_descriptors(daemon, "socket") <= sockets);
}

Test(client_fault, a_suspended_one_outlasts_its_daemon)
{
    put_file("k.c", "#include \"h.h\"\nchar text[4 << 20] = {1};\n"
                    "float value(void) { return 11.5f; }\n");
    cr_assert_eq(mkfifo("h.h", 0600), 0);
    setenv("ACCD_IDLE_TIMEOUT", "500ms", 1);
    const pid_t client = start("exec accdctl compile k.c --arch host -o suspended");
    int pipe_fd;
    await((pipe_fd = open("h.h", O_WRONLY | O_NONBLOCK | O_CLOEXEC)) >= 0);
    const pid_t daemon = daemon_pid();
    kill(client, SIGSTOP);
    must_run("touch header && mv header h.h");
    close(pipe_fd);
    await(!is_running(daemon));
    kill(client, SIGCONT);
    cr_expect_eq(finish(client), 0);
    cr_expect(yields("host", "suspended", 11.5f));
}

Test(client_fault, two_thousand_at_once_share_one_compile)
{
    static int fds[2000];
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    need(limit.rlim_max > 2 * COUNT_OF(fds), "a higher limit on open files");
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    const struct text frame = capture_request("char text[] = \"marker\";");
    must_run("ulimit -S -n 1024 && accdctl stats");
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        fds[i] = connect_and_send("", 0);
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        cr_assert_eq(fd_write_all(fds[i], frame.data, frame.length), 0);
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        cr_assert(gets_module_with(fds[i], "marker"), "connection %zu", i);
    cr_expect_eq(counter("compiles"), 1);
    cr_expect_eq(counter("requests"), COUNT_OF(fds));
}

Test(client_fault, a_daemon_without_descriptors_recovers)
{
    expect_origin(0, "miss");
    const pid_t daemon = daemon_pid();
    struct rlimit ample;
    cr_assert_eq(prlimit(daemon, RLIMIT_NOFILE, NULL, &ample), 0);
    const long used = count_descriptors(daemon, "");
    for (int spare = -1; spare < 5; spare++) {
        const struct rlimit scarce = {(rlim_t)(used + spare), ample.rlim_max};
        cr_assert_eq(prlimit(daemon, RLIMIT_NOFILE, &scarce, NULL), 0);
        compile_number(0);
        compile_number(10 + spare);
    }
    cr_assert_eq(prlimit(daemon, RLIMIT_NOFILE, &ample, NULL), 0);
    expect_origin(0, "hit");
    expect_origin(20, "miss");
    cr_expect_eq(daemon_pid(), daemon);
}

/* The daemon and the workers inherit the limit, so they run out at each of their steps in turn. */
Test(client_fault, a_low_hard_limit_gives_the_module_or_the_reason)
{
    put_file("k.c", "#include \"h.h\"\nfloat value(void) { return VALUE; }\n");
    put_file("h.h", "#define VALUE 11.5f\n");
    struct ran ran = {.output = ""};
    for (int limit = 4; !strstr(ran.output, ": miss, "); limit++) {
        cr_assert_lt(limit, 100);
        ran = run("prlimit -n%d accdctl compile -v k.c --arch host -o module", limit);
        if (ran.status == 0)
            cr_expect(yields("host", "module", 11.5f));
        else
            cr_expect(strstr(ran.output, strerror(EMFILE)), "with %d: %s", limit, ran.output);
        kill_daemon(SIGTERM);
    }
    cr_expect_eq(ran.status, 0);
}

Test(client_fault, the_preload_needs_no_descriptor_of_its_own)
{
    put_file("k.cu", "__global__ void k(int *p) { *p = 1; }\n");
    const char *script = compile_script(&nvrtc_13, "k.cu", "");
    for (int limit = 4; limit < 7; limit++)
        cr_expect_str_eq(
            must_run("prlimit -n%d %s", limit, script_command(&nvrtc_13, script, true)),
            must_run("prlimit -n%d %s", limit, script_command(&nvrtc_13, script, false)));
}

static accd_result *compile_with_header(size_t size)
{
    char *text = memset(arena_alloc(&test_arena, size), ' ', size);
    const char *source = "#include <h.h>\nint n;\n";
    accd_request *request = accd_request_new();
    accd_request_set_arch(request, "host");
    accd_request_add_source(request, "k.c", source, strlen(source));
    accd_request_add_header(request, "h.h", text, size);
    accd_result *result = accd_compile(request);
    accd_request_free(request);
    return result;
}

Test(client_fault, too_large_a_request_is_refused_before_any_daemon_starts)
{
    accd_result *result = compile_with_header(JOB_SIZE_LIMIT);
    cr_expect_eq(accd_result_status(result), ACCD_INVALID_REQUEST);
    expect_contains(accd_result_log(result), "255 MiB at most");
    accd_result_free(result);
    const struct ran ran = run("truncate -s 1T k.c && accdctl compile k.c --arch host -o module");
    expect_contains(ran.output, "255 MiB at most");
    cr_expect_eq(daemon_pid(), 0);

    result = compile_with_header(16 << 20);
    cr_expect_eq(accd_result_origin(result), ACCD_ORIGIN_MISS);
    cr_expect_eq(accd_result_status(result), ACCD_OK);
    accd_result_free(result);
}

static struct ran compile_nested(int depth)
{
    return run("{ printf 'namespace n {%%.0s' $(seq %d); echo; echo '#pragma acc routine seq';"
               "echo 'void f() {}'; printf '}%%.0s' $(seq %d); } >k.cpp &&"
               "accdctl compile k.cpp --arch host -o module",
               depth, depth);
}

Test(client_fault, too_deep_a_nesting_is_refused)
{
    cr_expect_eq(compile_nested(250).status, 0);
    const struct ran ran = compile_nested(100000);
    expect_contains(ran.output, "namespaces may nest 256 deep at most");
}
