#include "cli/relay.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A terminal or a scheduler signals the whole group, and a second SIGINT often aborts a checkpoint.
 * Nothing in a signal says so, so another member of the group is asked whether it got one too. */
static _Noreturn void be_witness(int socket)
{
    static const struct timespec patience = {.tv_nsec = 50000000};
    prctl(PR_SET_NAME, "signal-witness");
    int number;
    while (recv(socket, &number, sizeof number, 0) > 0) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, number);
        const bool got_it = sigtimedwait(&asked, NULL, &patience) > 0;
        send(socket, &got_it, sizeof got_it, MSG_NOSIGNAL);
    }
    _exit(0);
}

static bool went_to_group(int witness, int number)
{
    bool got_it = false;
    if (send(witness, &number, sizeof number, MSG_NOSIGNAL) > 0)
        recv(witness, &got_it, sizeof got_it, 0);
    return got_it;
}

static int relay_until_exit(pid_t child, const sigset_t *awaited)
{
    int ends[2] = {-1, -1};
    const pid_t witness = socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0 ? fork() : -1;
    close(ends[witness == 0 ? 0 : 1]);
    if (witness == 0)
        be_witness(ends[1]);
    int status;
    while (waitpid(child, &status, WNOHANG) <= 0) {
        const int number = sigwaitinfo(awaited, NULL);
        if (number > 0 && number != SIGCHLD &&
            !(went_to_group(ends[0], number) && getpgid(child) == getpgrp()))
            kill(child, number);
    }
    close(ends[0]);
    if (witness > 0 && kill(witness, SIGKILL) == 0)
        waitpid(witness, NULL, 0);
    return status;
}

bool relay_fork_and_wait(int *ret_status)
{
    sigset_t awaited;
    sigset_t original;
    sigfillset(&awaited);
    /* The shell must see this process stop. */
    sigdelset(&awaited, SIGTSTP);
    sigdelset(&awaited, SIGTTIN);
    sigdelset(&awaited, SIGTTOU);
    const sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &awaited, &original);
    const pid_t child = fork();
    if (child > 0) {
        *ret_status = relay_until_exit(child, &awaited);
        return true;
    }
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &original, NULL);
    return false;
}

int relay_end_as(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(status));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}
