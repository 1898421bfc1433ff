#include "tests/support/sandbox.h"

#include <jansson.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/install.h"
#include "protocol/endpoint.h"

struct arena test_arena;
const char *sandbox_root;

#define FORMATTED(pattern)                         \
    ({                                             \
        struct text text = {.arena = &test_arena}; \
        va_list arguments;                         \
        va_start(arguments, pattern);              \
        text_vprintf(&text, pattern, arguments);   \
        va_end(arguments);                         \
        text.data;                                 \
    })

char *format(const char *format, ...)
{
    return FORMATTED(format);
}

void sandbox_enter(void)
{
    sandbox_root = mkdtemp(format("/tmp/accd-test-XXXXXX"));
    cr_assert_not_null(sandbox_root);
    umask(022);
    string_list unwanted = {0};
    string_split(
        &test_arena,
        "ACCD_DISABLE ACCD_MAX_SIZE ACCD_WORKERS ACCD_TIME_LIMIT ACCD_MEMORY_LIMIT "
        "ACCD_REMOTE ACCD_REMOTE_KEY_FILE ACC_DEVICE_TYPE ACC_DEVICE_NUM CPATH XDG_CACHE_HOME",
        " ", &unwanted);
    FOR_EACH(name, unwanted)
        unsetenv(*name);
    setenv("ACCD_SOCKET", format("%s/run/socket", sandbox_root), 1);
    setenv("ACCD_SYSTEM_SOCKET", format("%s/system-socket", sandbox_root), 1);
    setenv("ACCD_SYSTEM_CACHE_DIR", format("%s/system-cache", sandbox_root), 1);
    setenv("ACCD_CACHE_DIR", format("%s/cache", sandbox_root), 1);
    setenv("ACCD_LOG", format("%s/log", sandbox_root), 1);
    setenv("ACCD_IDLE_TIMEOUT", "120", 1);
    setenv("XDG_CONFIG_HOME", format("%s/config", sandbox_root), 1);
    setenv("TMPDIR", format("%s/tmp", sandbox_root), 1);
    const char *programs = getenv("ACCD_TEST_PROGRAMS") ?: install_path(&test_arena, "bin");
    setenv("PATH", format("%s:%s", programs, getenv("PATH")), 1);
    cr_assert_eq(folder_create(getenv("TMPDIR")), 0);
    cr_assert_eq(folder_create(format("%s/work", sandbox_root)), 0);
    cr_assert_eq(chdir(format("%s/work", sandbox_root)), 0);
}

void sandbox_leave(void)
{
    kill_daemon(SIGTERM);
    folder_remove(sandbox_root);
    arena_release(&test_arena);
}

void put_file(const char *path, const char *text)
{
    cr_assert_eq(folder_create(path_folder(&test_arena, path)), 0);
    cr_assert_eq(file_write(path, text, strlen(text)), 0, "cannot write %s", path);
}

struct text get_file(const char *path)
{
    struct text content = {.arena = &test_arena};
    cr_assert_eq(file_read(path, SIZE_MAX, &content), 0, "cannot read %s", path);
    return content;
}

void let_files_settle(void)
{
    usleep(2100 * 1000);
}

static pid_t start_shell(const char *command)
{
    pid_t process;
    char *arguments[] = {"sh", "-c", (char *)command, NULL};
    cr_assert_eq(posix_spawn(&process, "/bin/sh", NULL, NULL, arguments, environ), 0);
    return process;
}

pid_t start(const char *format, ...)
{
    return start_shell(FORMATTED(format));
}

int finish(pid_t process)
{
    int status;
    cr_assert_eq(waitpid(process, &status, 0), process);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static struct ran run_shell(const char *command)
{
    const char *output = format("%s/output-%d", sandbox_root, gettid());
    const int status = finish(start_shell(format("{ %s\n} >%s 2>&1 </dev/null", command, output)));
    return (struct ran){status, get_file(output).data};
}

struct ran run(const char *format, ...)
{
    return run_shell(FORMATTED(format));
}

const char *must_run(const char *format, ...)
{
    const char *command = FORMATTED(format);
    const struct ran ran = run_shell(command);
    cr_assert_eq(ran.status, 0, "'%s' gave %d:\n%s", command, ran.status, ran.output);
    return ran.output;
}

const char *origin_of(const char *format, ...)
{
    const char *output = must_run("accdctl compile -v %s", FORMATTED(format));
    return strstr(output, ": hit, ") ? "hit" : strstr(output, ": miss, ") ? "miss" : "uncached";
}

long long counter(const char *name)
{
    json_t *stats = json_loads(must_run("accdctl stats --json 2>/dev/null"), 0, NULL);
    const json_t *value = json_object_get(stats, name);
    cr_assert(json_is_integer(value), "stats has no integer '%s'", name);
    const long long number = json_integer_value(value);
    json_decref(stats);
    return number;
}

pid_t daemon_pid(void)
{
    const char *path = getenv("ACCD_SOCKET");
    AUTO_CLOSE const int fd = path ? endpoint_connect(path) : -1;
    struct ucred peer = {0};
    if (fd >= 0)
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.pid == getpid() ? 0 : peer.pid;
}

bool is_running(pid_t process)
{
    AUTO_ARENA struct arena arena = {0};
    struct text status = {.arena = &arena};
    return file_read(arena_printf(&arena, "/proc/%d/status", process), SIZE_MAX, &status) == 0 &&
           !(strstr(status.data, "State:\tZ") && strstr(status.data, "Threads:\t1\n"));
}

void kill_daemon(int signal_number)
{
    const pid_t daemon = daemon_pid();
    if (daemon == 0 && signal_number == SIGTERM)
        return;
    cr_assert_gt(daemon, 0);
    kill(daemon, SIGCONT);
    kill(daemon, signal_number);
    await(!is_running(daemon));
}

void need(bool is_present, const char *what)
{
    if (!is_present && getenv("CI"))
        cr_assert_fail("CI must have %s", what);
    if (!is_present)
        cr_skip_test("needs %s", what);
}

void need_compiler(const char *arch)
{
    /* Fails just after the compiler has been found, and leaves no daemon and no counts. */
    const struct ran ran =
        run("ACCD_DISABLE=1 accdctl compile /dev/null --arch %s -o /dev/null -- -arch", arch);
    need(ran.status != 3, format("a compiler for %s", arch));
}

long count_in_log(const char *text)
{
    return strtol(run("grep -c '%s' %s/log", text, sandbox_root).output, NULL, 10);
}
