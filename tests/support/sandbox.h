/* Gives a test its own folder, daemon and cache, and drives the real programs there. */
#pragma once

#include <criterion/criterion.h>
#include <sys/types.h>

#include "base/files.h"

#define SANDBOX_SUITE(name) \
    TestSuite(name, .init = sandbox_enter, .fini = sandbox_leave, .timeout = 300)

#define expect_contains(text, part) \
    cr_expect(strstr(text, part) != NULL, "expected '%s' in:\n%s", part, text)
#define expect_lacks(text, part) \
    cr_expect(strstr(text, part) == NULL, "did not expect '%s' in:\n%s", part, text)

/* Released when the test ends. */
extern struct arena test_arena;
/* Holds `work`, which is the working folder, and `cache`, `run` and `tmp`. */
extern const char *sandbox_root;

void sandbox_enter(void);
void sandbox_leave(void);

PRINTF_LIKE(1) char *format(const char *format, ...);
/* Creates its folder too. */
void put_file(const char *path, const char *text);
struct text get_file(const char *path);
/* Waits until the files written so far are old enough for their stamps to be trusted. */
void let_files_settle(void);

struct ran {
    int status;
    const char *output; /* standard output and error */
};

/* Runs a shell command, with the programs under test first on the path. */
PRINTF_LIKE(1) struct ran run(const char *format, ...);
/* The same, for a command that must succeed. Returns its output. */
PRINTF_LIKE(1) const char *must_run(const char *format, ...);
/* Starts a shell command, which should begin with `exec`. */
PRINTF_LIKE(1) pid_t start(const char *format, ...);
/* Its exit status, or 128 and the signal. */
int finish(pid_t process);

/* Runs `accdctl compile -v` with these arguments, which must succeed. Returns "hit", "miss" or
 * "uncached". */
PRINTF_LIKE(1) const char *origin_of(const char *format, ...);
long long counter(const char *name);
/* Lines of the daemons' log that match a regular expression. */
long count_in_log(const char *text);
/* 0 if none is listening. */
pid_t daemon_pid(void);
/* For SIGTERM there need be none: a daemon without a cache exits by itself at any moment. */
void kill_daemon(int signal_number);
bool is_running(pid_t process);

/* Waits for something that another process is about to do. */
#define await(condition)                                                              \
    for (const int64_t deadline = monotonic_ms() + 60000; !(condition); usleep(5000)) \
    cr_assert(monotonic_ms() < deadline, "gave up waiting for %s", #condition)

/* Skips the test if this machine has no such compiler. In CI, that is a failure. */
void need_compiler(const char *arch);
void need(bool is_present, const char *what);
