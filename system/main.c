/* accd-system, which `accd --system` becomes: the only part of accd that runs as root. It accepts
 * connections, and hands each to a daemon of its user. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <systemd/sd-daemon.h>

#include "base/files.h"
#include "base/log.h"
#include "protocol/endpoint.h"
#include "system/users.h"

enum { TICK_MS = 500 };

/* A hardened service has a mount namespace of its own, and no right to look at the host's. So the
 * unit gives it that as its standard input. */
static uint64_t namespace_to_serve(void)
{
    struct statfs system;
    struct stat status;
    return fstatfs(STDIN_FILENO, &system) == 0 && system.f_type == NSFS_MAGIC &&
                   fstat(STDIN_FILENO, &status) == 0
               ? status.st_ino
               : endpoint_own_namespace();
}

/* Returns NULL, or what is wrong. Users may pass through the cache folder, but not list it. */
static const char *load_settings(struct arena *arena, struct settings *ret)
{
    const char *problem = settings_load(arena, ret);
    int r = problem ? 0 : folder_create_private(ret->system_cache_dir);
    if (!problem && r == 0 && chmod(ret->system_cache_dir, 0711) < 0)
        r = -errno;
    return r < 0 ? arena_printf(arena, "cannot use %s: %s", ret->system_cache_dir, strerror(-r))
                 : problem;
}

static void reload(struct arena *arena, struct users *users)
{
    sd_notify(0, "RELOADING=1");
    struct arena fresh = {0};
    struct settings settings;
    const char *problem = load_settings(&fresh, &settings);
    if (problem) {
        log_problem("keeping the old settings: %s", problem);
        arena_release(&fresh);
    } else {
        log_line("reloaded the settings");
        arena_release(arena);
        *arena = fresh;
        users->settings = settings;
        users_release(users, true);
    }
    sd_notify(0, "READY=1");
}

static int open_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGCHLD, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

static void serve(struct arena *arena, struct users *users, int listener, int signals)
{
    for (int64_t next_tick_ms = 0;;) {
        struct pollfd events[] = {{listener, POLLIN, 0}, {signals, POLLIN, 0}};
        poll(events, COUNT_OF(events), TICK_MS);
        struct signalfd_siginfo signal;
        if (events[1].revents && read(signals, &signal, sizeof signal) > 0) {
            if (signal.ssi_signo != SIGHUP)
                return;
            reload(arena, users);
        }
        AUTO_CLOSE const int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (fd >= 0)
            users_hand_over(users, fd);
        if (monotonic_ms() >= next_tick_ms) {
            next_tick_ms = monotonic_ms() + TICK_MS;
            sd_notify(0, "WATCHDOG=1");
            users_release(users, false);
        }
    }
}

int main(void)
{
    if (geteuid() != 0 || sd_listen_fds(1) != 1)
        errx(EXIT_FAILURE, "--system must be started as root by accd.socket, or by "
                           "systemd-socket-activate");
    static struct arena arena;
    static struct users users;
    users.namespace = namespace_to_serve();
    const char *problem = load_settings(&arena, &users.settings);
    if (problem)
        errx(EXIT_FAILURE, "%s", problem);
    const int signals = open_signals();
    if (signals < 0 || fcntl(SD_LISTEN_FDS_START, F_SETFL, O_NONBLOCK) < 0)
        err(EXIT_FAILURE, "cannot start");
    log_line("serving all users, with their caches in %s", users.settings.system_cache_dir);
    sd_notify(0, "READY=1");
    serve(&arena, &users, SD_LISTEN_FDS_START, signals);
    sd_notify(0, "STOPPING=1");
    users_release(&users, true);
    return EXIT_SUCCESS;
}
