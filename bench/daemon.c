#include "bench/daemon.h"

#include <err.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/files.h"

enum { POLL_MS = 50, QUIET_MS = 300, IDLE_PATIENCE_MS = 120000 };
/* In /proc/PID/stat, counting from the one after the name. */
enum { FIELD_STATE = 0, FIELD_PARENT = 1, FIELD_USER_TICKS = 11, FIELD_SYSTEM_TICKS = 12 };

struct process {
    pid_t pid;
    pid_t parent;
    bool is_daemon;
    bool is_working;
    uint64_t ticks;
};

typedef VECTOR(struct process) process_list;

void daemons_adopt(void)
{
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        err(EXIT_FAILURE, "cannot become a subreaper");
}

void daemon_choose(const char *name)
{
    AUTO_ARENA struct arena arena = {0};
    const char *folder = path_absolute(&arena, name);
    setenv("ACCD_SOCKET", arena_printf(&arena, "%s/run/socket", folder), 1);
    setenv("ACCD_CACHE_DIR", arena_printf(&arena, "%s/cache", folder), 1);
}

const char *daemon_cache_folder(void)
{
    return getenv("ACCD_CACHE_DIR");
}

static bool read_process(struct arena *arena, const char *path, struct process *ret)
{
    struct text text = {.arena = arena};
    const char *name_end =
        file_read(path, SIZE_MAX, &text) < 0 ? NULL : strrchr(text_string(&text), ')');
    string_list fields = {0};
    if (name_end)
        string_split(arena, name_end + 1, " ", &fields);
    if (fields.count <= FIELD_SYSTEM_TICKS)
        return false;
    *ret = (struct process){.pid = (pid_t)strtol(text.data, NULL, 10),
                            .parent = (pid_t)strtol(fields.items[FIELD_PARENT], NULL, 10),
                            .is_working = is_one_of(fields.items[FIELD_STATE], "R D"),
                            .ticks = strtoull(fields.items[FIELD_USER_TICKS], NULL, 10) +
                                     strtoull(fields.items[FIELD_SYSTEM_TICKS], NULL, 10)};
    ret->is_daemon = ret->parent == getpid() && strstr(text.data, " (accd) ");
    return true;
}

static process_list descendants(struct arena *arena)
{
    process_list all = {0};
    glob_t paths = {0};
    glob("/proc/[0-9]*/stat", GLOB_NOSORT, NULL, &paths);
    struct process read;
    for (size_t i = 0; i < paths.gl_pathc; i++)
        if (read_process(arena, paths.gl_pathv[i], &read))
            PUSH(arena, all, read);
    globfree(&paths);

    process_list found = {0};
    for (size_t i = 0; i <= found.count; i++) {
        const pid_t parent = i == 0 ? getpid() : found.items[i - 1].pid;
        FOR_EACH(process, all)
            if (process->parent == parent)
                PUSH(arena, found, *process);
    }
    return found;
}

void daemons_wait_until_idle(void)
{
    const int64_t start = monotonic_ms();
    uint64_t last_state = 0;
    for (int64_t quiet_since = start; monotonic_ms() - quiet_since < QUIET_MS;) {
        if (monotonic_ms() - start > IDLE_PATIENCE_MS)
            errx(EXIT_FAILURE, "the daemon's processes never come to rest");
        usleep(POLL_MS * 1000);
        AUTO_ARENA struct arena arena = {0};
        const process_list processes = descendants(&arena);
        uint64_t state = 0;
        bool is_working = false;
        FOR_EACH(process, processes) {
            state += (uint64_t)process->pid + process->ticks;
            is_working |= process->is_working;
        }
        if (is_working || state != last_state)
            quiet_since = monotonic_ms();
        last_state = state;
    }
}

double daemons_peak_bytes(void)
{
    AUTO_ARENA struct arena arena = {0};
    const process_list processes = descendants(&arena);
    double most = 0;
    FOR_EACH(process, processes) {
        struct text status = {.arena = &arena};
        if (process->is_daemon)
            file_read(arena_printf(&arena, "/proc/%d/status", process->pid), SIZE_MAX, &status);
        const char *line = strstr(text_string(&status), "VmHWM:");
        const double bytes = line ? strtod(line + strlen("VmHWM:"), NULL) * 1024 : 0;
        most = bytes > most ? bytes : most;
    }
    if (most == 0)
        errx(EXIT_FAILURE, "no daemon is running");
    return most;
}

void daemons_stop(void)
{
    AUTO_ARENA struct arena arena = {0};
    const process_list processes = descendants(&arena);
    FOR_EACH(process, processes)
        if (process->is_daemon && kill(process->pid, SIGTERM) == 0)
            waitpid(process->pid, NULL, 0);
}
