#include "system/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <syslog.h>
#include <systemd/sd-journal.h>

#include "base/install.h"
#include "base/log.h"
#include "base/text.h"
#include "protocol/endpoint.h"

static _Noreturn void fail(const struct identity *identity, const char *action)
{
    log_problem("cannot %s for uid %u: %s", action, identity->uid, strerror(errno));
    _exit(EXIT_FAILURE);
}

/* Nothing of the service's own environment, but for where temporary files go. */
static char **environment_for(struct arena *arena, const struct settings *settings,
                              const char *cache_folder)
{
    const uint64_t workers = settings->user_workers > 0 ? settings->user_workers : 1;
    const struct {
        const char *name;
        uint64_t value;
        const char *unit;
    } amounts[] = {{"WORKERS", workers, ""},
                   {"MEMORY_LIMIT", settings->user_memory / workers, ""},
                   {"MAX_SIZE", settings->max_size, ""},
                   {"PRECOMPILED_SIZE", settings->precompiled_size, ""},
                   {"IDLE_TIMEOUT", settings->idle_timeout, "ms"}};
    string_list variables = {0};
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        PUSH(arena, variables,
             arena_printf(arena, "ACCD_%s=%" PRIu64 "%s", amounts[i].name, amounts[i].value,
                          amounts[i].unit));
    PUSH(arena, variables, arena_printf(arena, "ACCD_CACHE_DIR=%s", cache_folder));
    PUSH(arena, variables, arena_printf(arena, LOG_STREAM_VARIABLE "=%s", log_stream_name(arena)));
    if (getenv("TMPDIR"))
        PUSH(arena, variables, arena_printf(arena, "TMPDIR=%s", getenv("TMPDIR")));
    return (char **)variables.items;
}

/* The journal stream is opened as the user, so that its lines are filed as theirs. */
static bool replace_descriptors(int service_fd)
{
    if (dup2(service_fd, ENDPOINT_SERVICE_FD) < 0 || fcntl(ENDPOINT_SERVICE_FD, F_SETFD, 0) < 0)
        return false;
    closefrom(ENDPOINT_SERVICE_FD + 1);
    AUTO_CLOSE const int nothing = open("/dev/null", O_RDWR);
    AUTO_CLOSE const int journal =
        log_is_journal() ? sd_journal_stream_fd("accd", LOG_INFO, 1) : -1;
    return dup2(nothing, STDIN_FILENO) >= 0 && dup2(nothing, STDOUT_FILENO) >= 0 &&
           dup2(journal >= 0 ? journal : nothing, STDERR_FILENO) >= 0;
}

_Noreturn void spawn_daemon(const struct settings *settings, uint64_t namespace,
                            const struct identity *identity, int service_fd)
{
    struct arena arena = {0};
    /* One user may hold thousands of subordinate uids, and each would get its own share. */
    if (!getpwuid(identity->uid)) {
        errno = ENOENT;
        fail(identity, "find an account");
    }
    const char *folder = settings_system_cache_folder(&arena, settings, identity->uid);
    if ((mkdir(folder, 0700) < 0 && errno != EEXIST) ||
        lchown(folder, identity->uid, identity->gid) < 0)
        fail(identity, "make a cache folder");
    if (setgroups(identity->group_count, identity->groups) < 0 ||
        setresgid(identity->gid, identity->gid, identity->gid) < 0 ||
        setresuid(identity->uid, identity->uid, identity->uid) < 0)
        fail(identity, "change credentials");

    char *arguments[] = {(char *)install_path(&arena, INSTALLED_DAEMON),
                         arena_printf(&arena, "--handed-clients=%" PRIu64, namespace), NULL};
    sigset_t no_signals;
    sigemptyset(&no_signals);
    signal(SIGCHLD, SIG_DFL);
    if (sigprocmask(SIG_SETMASK, &no_signals, NULL) == 0 && setsid() >= 0 &&
        replace_descriptors(service_fd))
        execve(arguments[0], arguments, environment_for(&arena, settings, folder));
    fail(identity, "start a daemon");
}
