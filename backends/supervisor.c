#include "backends/supervisor.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "backends/job.h"
#include "backends/precompiling.h"
#include "backends/shelf.h"
#include "base/files.h"
#include "protocol/frame.h"

enum { WATCH_INTERVAL_MS = 100, LAST_WORDS_LIMIT = 2000, LOW_PRIORITY = 10 };

static const int polite_signals[] = {SIGTERM, SIGINT, SIGHUP};

struct supervision {
    struct arena *arena;
    const Wire__Request *request;
    const Wire__Wish *wish; /* if set, the child precompiles it, and does not reply */
    int client_fd;          /* the child is stopped when its other end closes */
    int wishes_fd;

    int reply_fd;   /* the child's packed reply */
    int chatter_fd; /* its standard output and error */
    int done_fd;    /* a byte when the reply is whole; the end of the pipe if it dies */
    pid_t child;    /* which leads a process group */
};

static void set_polite_signals(sighandler_t action)
{
    for (size_t i = 0; i < COUNT_OF(polite_signals); i++)
        signal(polite_signals[i], action);
}

static void kill_own_group(int signal_number)
{
    (void)signal_number;
    kill(0, SIGKILL);
}

static _Noreturn void be_child(const struct supervision *watch, const struct compiler *compiler,
                               const struct scratch *scratch, int done_fd)
{
    setpgid(0, 0);
    /* If the supervisor is killed, the compiler's own processes must go too. */
    signal(SIGRTMAX, kill_own_group);
    prctl(PR_SET_PDEATHSIG, SIGRTMAX);
    set_polite_signals(SIG_DFL);
    close(watch->client_fd);
    dup2(watch->chatter_fd, STDOUT_FILENO);
    dup2(watch->chatter_fd, STDERR_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* Runaway output is not in any process's memory. */
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){FRAME_SIZE_LIMIT, FRAME_SIZE_LIMIT});

    setenv("TMPDIR", scratch->folder, 1);

    if (watch->wish) {
        setpriority(PRIO_PROCESS, 0, LOW_PRIORITY);
        precompiling_run(watch->arena, compiler, scratch, watch->request, watch->wish);
        _exit(EXIT_SUCCESS);
    }
    struct build build = {.arena = watch->arena,
                          .scratch = scratch,
                          .request = watch->request,
                          .shelf = compiler->shelf,
                          .precompiler = compiler->backend->precompiler,
                          .wishes_fd = watch->wishes_fd};
    const Wire__Reply reply = job_run(compiler, &build);

    const blob packed = message_pack(watch->arena, &reply.base);
    const bool is_written = fd_write_all(watch->reply_fd, packed.data, packed.len) == 0;
    const bool is_done = is_written && fd_write_all(done_fd, "", 1) == 0;
    /* Freeing this much memory takes milliseconds, and the reply should go first. */
    setpriority(PRIO_PROCESS, 0, LOW_PRIORITY);
    sched_yield();
    _exit(is_done ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* A limit on address space would be reported as a compile error, and would count the hundreds of
 * megabytes that a vendor's library maps. So the group's resident memory is watched instead. */
static uint64_t group_memory(pid_t group)
{
    AUTO_ARENA struct arena arena = {0};
    uint64_t pages = 0;
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        const pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        struct text sizes = {.arena = &arena};
        if (process > 0 && getpgid(process) == group &&
            file_read(arena_printf(&arena, "/proc/%d/statm", process), SIZE_MAX, &sizes) == 0)
            pages += strtoull(strchrnul(sizes.data, ' '), NULL, 10);
    }
    if (processes)
        closedir(processes);
    return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

static const char *describe_death(struct supervision *watch)
{
    siginfo_t death = {0};
    waitid(P_PID, (id_t)watch->child, &death, WEXITED | WNOWAIT);
    char words[LAST_WORDS_LIMIT + 1] = "";
    const off_t size = lseek(watch->chatter_fd, 0, SEEK_END);
    const bool has_words = pread(watch->chatter_fd, words, LAST_WORDS_LIMIT,
                                 size > LAST_WORDS_LIMIT ? size - LAST_WORDS_LIMIT : 0) > 0;
    const char *cause =
        death.si_code == CLD_EXITED
            ? arena_printf(watch->arena, "it exited with status %d", death.si_status)
            : strsignal(death.si_status);
    return arena_printf(watch->arena, "the compiler crashed: %s%s%s", cause, has_words ? "\n" : "",
                        words);
}

/* Returns NULL when the child has replied, or why it has not. */
static const char *wait_for_child(struct supervision *watch)
{
    const Wire__Request *request = watch->request;
    /* Counted in wake-ups, so that a suspended job is not charged for its pause. */
    for (uint64_t waited_ms = 0;;) {
        struct pollfd events[] = {{watch->done_fd, POLLIN, 0}, {watch->client_fd, POLLRDHUP, 0}};
        char byte;
        if (poll(events, COUNT_OF(events), WATCH_INTERVAL_MS) < 0)
            continue;
        if (events[0].revents)
            return read(watch->done_fd, &byte, 1) == 1 ? NULL : describe_death(watch);
        if (events[1].revents)
            return "nobody is waiting";
        waited_ms += WATCH_INTERVAL_MS;
        if (!watch->wish && waited_ms % HEARTBEAT_INTERVAL_MS == 0)
            frame_send(watch->client_fd, blob_of(NULL, 0), 0);
        if (request->time_limit_ms > 0 && waited_ms >= request->time_limit_ms)
            return arena_printf(
                watch->arena, "the compile was stopped at its time limit of %g s (ACCD_TIME_LIMIT)",
                (double)request->time_limit_ms / 1000);
        if (request->memory_limit > 0 && group_memory(watch->child) > request->memory_limit)
            return arena_printf(
                watch->arena,
                "the compile was stopped at its memory limit of %" PRIu64
                " MiB (ACCD_MEMORY_LIMIT), which the system service's user_memory may cap",
                request->memory_limit >> 20);
    }
}

static const char *supervise(struct supervision *watch, const struct compiler *compiler,
                             const struct scratch *scratch)
{
    int done[2];
    if (watch->reply_fd < 0 || watch->chatter_fd < 0 || pipe2(done, O_CLOEXEC) < 0 ||
        (watch->child = fork()) < 0)
        return arena_printf(watch->arena, "cannot start a worker: %s", strerror(errno));
    if (watch->child == 0)
        be_child(watch, compiler, scratch, done[1]);
    setpgid(watch->child, watch->child);
    close(done[1]);
    AUTO_CLOSE const int done_fd = watch->done_fd = done[0];

    const char *failure = wait_for_child(watch);
    kill(-watch->child, SIGKILL);
    /* Its helpers must have stopped writing before the scratch folder can be removed. */
    while (failure && waitpid(-watch->child, NULL, 0) > 0)
        continue;
    return failure;
}

static const char *supervise_in_scratch(struct supervision *watch, const struct compiler *compiler)
{
    struct scratch scratch;
    const bool is_deep = !watch->request->is_intercepted || !*watch->request->folder ||
                         !compiler->backend->replays_in_memory;
    const int r = scratch_create(watch->arena, compiler->temporary_folder, is_deep, &scratch);
    if (r < 0)
        return arena_printf(watch->arena, "cannot create a folder in %s: %s",
                            compiler->temporary_folder, strerror(-r));
    AUTO_CLOSE const int lock_fd = scratch.lock_fd;
    const char *failure = supervise(watch, compiler, &scratch);
    folder_remove(scratch.root);
    return failure;
}

/* One at a time for each parent. A wish that is dropped is made again by the next such compile. */
static void grant_wishes(struct supervision *watch, const struct compiler *compiler)
{
    struct text packed = {.arena = watch->arena};
    if (fd_read_from_start(watch->wishes_fd, &packed) < 0 || packed.length == 0)
        return;
    const Wire__Wishes *wishes = message_unpack(watch->arena, &wire__wishes__descriptor,
                                                blob_of(packed.data, packed.length));
    AUTO_CLOSE const int lock_fd = shelf_lock_for_making(compiler->shelf);
    for (size_t i = 0; lock_fd >= 0 && wishes && i < wishes->n_wishes; i++) {
        watch->wish = wishes->wishes[i];
        supervise_in_scratch(watch, compiler);
    }
}

void supervisor_serve(const struct compiler *compiler, int fd, int parent_fd)
{
    /* Whoever asked is signalled too, and its going ends the compile in good order. */
    set_polite_signals(SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    AUTO_ARENA struct arena arena = {0};
    struct supervision watch = {.arena = &arena,
                                .client_fd = fd,
                                .wishes_fd = memfd_create("wishes", MFD_CLOEXEC),
                                .reply_fd = memfd_create("reply", MFD_CLOEXEC),
                                .chatter_fd = memfd_create("chatter", MFD_CLOEXEC)};
    fcntl(watch.wishes_fd, F_SETFL, O_APPEND);
    if (frame_receive(&arena, fd, &wire__request__descriptor, 0, &watch.request) < 0)
        return;

    Wire__Reply reply = WIRE__REPLY__INIT;
    reply.failure = (char *)supervise_in_scratch(&watch, compiler);
    blob packed = {0};
    struct text written = {.arena = &arena};
    if (reply.failure)
        packed = message_pack(&arena, &reply.base);
    else if (fd_read_from_start(watch.reply_fd, &written) == 0)
        packed = blob_of(written.data, written.length);
    frame_send(fd, packed, 0);
    watch.client_fd = parent_fd;
    if (!reply.failure)
        grant_wishes(&watch, compiler);
    /* Left unreaped, it would stay a zombie in a container whose first process reaps nothing. */
    while (wait(NULL) > 0)
        continue;
}
