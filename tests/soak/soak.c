/* accd-soak [REQUESTS [SEED]]: keeps several clients compiling while it edits their headers and
 * kills them, the workers and the daemon, and compares each result with the plain compile.
 *
 * The seed fixes the requests, edits and kills, but not how they overlap. The daemon is spared in
 * the second half, to see whether it grows. */
#include <err.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/files.h"
#include "cache/counters.h"
#include "tests/soak/client.h"
#include "tests/soak/processes.h"

enum {
    CLIENT_COUNT = 4,
    DEADLINE_MS = 120 * 1000,
    ONE_EDIT_IN = 100,
    ONE_KILL_IN = 300,
    PERIOD_COUNT = 5, /* of the second half */
    REQUESTS_PER_SAMPLE = 20,
    /* The database's page caches and connections fill up slowly. */
    GROWTH_LIMIT_KIB = 2048,
    DESCRIPTOR_GROWTH_LIMIT = 20,
};

enum victim { DAEMON, WORKER, CLIENT, VICTIM_COUNT };

struct slot {
    struct client client;
    bool is_busy;
    struct input input;
    int64_t started_ms;
    unsigned values; /* a bit for each that the header has had since then */
    bool may_lose_worker;
};

static struct {
    struct arena arena;
    const char *root;
    unsigned long requests;
    struct random random;
    struct headers headers, plain_headers;
    struct slot slots[CLIENT_COUNT];
    struct client plain_client;
    struct answer *plain[WAY_COUNT][KERNEL_LIMIT][VALUE_COUNT];

    pid_t spared_daemon;
    struct footprint least[PERIOD_COUNT];
    unsigned long right, refused, abandoned, wrong, distinct, edits, kills[VICTIM_COUNT];
    int64_t slowest_ms;
} soak;

static struct answer receive(struct client client)
{
    struct answer answer;
    if (poll(&(struct pollfd){client.fd, POLLIN, 0}, 1, DEADLINE_MS) != 1 ||
        recv(client.fd, &answer, sizeof answer, 0) != sizeof answer)
        errx(EXIT_FAILURE, "a client has died or hangs; see %s", soak.root);
    return answer;
}

static const struct answer *plain_answer(struct input input, unsigned value)
{
    struct answer **known = &soak.plain[input.way][input.kernel][value];
    if (*known)
        return *known;
    headers_edit(&soak.plain_headers, EDIT_BY_RENAME, value);
    send(soak.plain_client.fd, &input, sizeof input, MSG_NOSIGNAL);
    struct answer answer = receive(soak.plain_client);
    if (answer.status != 0 && !strstr(answer.log, "static assertion"))
        errx(EXIT_FAILURE, "%s does not work: %s", ways[input.way].name, answer.log);
    soak.distinct++;
    return *known = ARENA_CLONE(&soak.arena, answer);
}

static void judge(struct slot *slot)
{
    const struct answer answer = receive(slot->client);
    slot->is_busy = false;
    soak.slowest_ms = MAX(soak.slowest_ms, monotonic_ms() - slot->started_ms);
    for (unsigned value = 0; value < VALUE_COUNT; value++) {
        const struct answer *plain =
            slot->values & 1U << value ? plain_answer(slot->input, value) : NULL;
        if (plain && plain->status == answer.status && plain->hash == answer.hash) {
            soak.right++;
            return;
        }
    }
    if (answer.is_worker_failure && slot->may_lose_worker) {
        soak.refused++;
        return;
    }
    soak.wrong++;
    warnx("wrong: %s, kernel %u, values 0x%x: status %d, log '%s'", ways[slot->input.way].name,
          slot->input.kernel, slot->values, answer.status, answer.log);
}

/* Takes answers until no more than `limit` clients are busy. */
static void collect(unsigned limit)
{
    for (;;) {
        struct pollfd events[CLIENT_COUNT];
        unsigned busy = 0;
        for (size_t i = 0; i < CLIENT_COUNT; i++) {
            busy += soak.slots[i].is_busy;
            events[i] = (struct pollfd){soak.slots[i].client.fd, POLLIN, 0};
        }
        if (busy <= limit)
            return;
        poll(events, CLIENT_COUNT, 1000);
        const int64_t now_ms = monotonic_ms();
        for (size_t i = 0; i < CLIENT_COUNT; i++) {
            struct slot *slot = &soak.slots[i];
            if (events[i].revents)
                judge(slot);
            else if (slot->is_busy && now_ms - slot->started_ms > DEADLINE_MS)
                errx(EXIT_FAILURE, "hung: %s, in process %d; see %s", ways[slot->input.way].name,
                     slot->client.process, soak.root);
        }
    }
}

static void start_request(void)
{
    collect(CLIENT_COUNT - 1);
    struct slot *slot = soak.slots;
    while (slot->is_busy)
        slot++;
    *slot = (struct slot){slot->client, true, input_pick(&soak.random, soak.requests),
                          monotonic_ms(), 1U << soak.headers.value};
    send(slot->client.fd, &slot->input, sizeof slot->input, MSG_NOSIGNAL);
}

static void edit_header(void)
{
    const enum edit edit = random_below(&soak.random, EDIT_COUNT);
    /* A compiler that has found a header and then cannot open it fails, with or without accd. */
    if (edit == EDIT_UNSHADOW)
        collect(0);
    headers_edit(&soak.headers, edit, (unsigned)random_below(&soak.random, VALUE_COUNT));
    for (size_t i = 0; i < CLIENT_COUNT; i++)
        soak.slots[i].values |= 1U << soak.headers.value;
    soak.edits++;
}

static bool kill_worker(pid_t daemon, size_t choice)
{
    AUTO_ARENA struct arena arena = {0};
    const process_list workers = process_descendants(&arena, daemon);
    for (size_t i = 0; i < CLIENT_COUNT; i++)
        soak.slots[i].may_lose_worker = true;
    return workers.count > 0 && kill(workers.items[choice % workers.count], SIGKILL) == 0;
}

static void kill_one(enum victim victim)
{
    const size_t choice = random_below(&soak.random, INT_MAX);
    const pid_t daemon = process_of_daemon();
    if (victim == CLIENT) {
        struct slot *slot = &soak.slots[choice % CLIENT_COUNT];
        client_kill(slot->client);
        soak.abandoned += slot->is_busy;
        *slot = (struct slot){client_start(soak.headers.folder, false)};
        soak.kills[CLIENT]++;
    } else if (daemon > 0) {
        soak.kills[victim] +=
            victim == WORKER ? kill_worker(daemon, choice) : kill(daemon, SIGKILL) == 0;
    }
}

/* Requests in flight come and go, so only the least of a period's samples shows a leak. */
static void sample(struct footprint *least)
{
    const struct footprint now = process_footprint(soak.spared_daemon);
    if (least->descriptors == 0)
        *least = now;
    least->kibibytes = MIN(least->kibibytes, now.kibibytes);
    least->descriptors = MIN(least->descriptors, now.descriptors);
}

static void run_half(unsigned long requests, bool spares_daemon)
{
    /* Even a short run has kills of every kind. */
    const unsigned long kill_interval = MIN(ONE_KILL_IN, requests / 4);
    for (unsigned long i = 0; i < requests; i++) {
        start_request();
        if (spares_daemon && i == 0) {
            collect(0);
            soak.spared_daemon = process_of_daemon();
        }
        if (random_below(&soak.random, ONE_EDIT_IN) == 0)
            edit_header();
        const enum victim victim = i / kill_interval % VICTIM_COUNT;
        if (i % kill_interval == kill_interval / 2)
            kill_one(victim == DAEMON && spares_daemon ? WORKER : victim);
        if (spares_daemon && i % REQUESTS_PER_SAMPLE == 0)
            sample(&soak.least[i * PERIOD_COUNT / requests]);
    }
    collect(0);
}

static const char *in_root(const char *name)
{
    return arena_printf(&soak.arena, "%s/%s", soak.root, name);
}

static void set_up(void)
{
    for (size_t i = 0; i < WAY_COUNT; i++)
        if (ways[i].variable && !getenv(ways[i].variable))
            errx(EXIT_FAILURE, "%s must name a library", ways[i].variable);
    soak.root =
        mkdtemp(arena_printf(&soak.arena, "%s/accd-soak-XXXXXX", getenv("TMPDIR") ?: "/tmp"));
    if (!soak.root || folder_create(in_root("tmp")) < 0)
        err(EXIT_FAILURE, "cannot create a temporary folder");
    const char *const settings[][2] = {{"ACCD_SOCKET", in_root("socket")},
                                       {"ACCD_CACHE_DIR", in_root("cache")},
                                       {"ACCD_LOG", in_root("log")},
                                       {"XDG_CONFIG_HOME", in_root("config")},
                                       {"TMPDIR", in_root("tmp")},
                                       {"ACCD_MAX_SIZE", "160K"},
                                       {"ACCD_DISABLE", "0"},
                                       {"ACCD_NVRTC", getenv("ACCD_TEST_NVRTC_13")},
                                       {"ACCD_HIPRTC", getenv("ACCD_TEST_HIPRTC")}};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        setenv(settings[i][0], settings[i][1], 1);
    /* Every daemon and orphan then stays a descendant, and is reaped at the end. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    soak.headers = headers_create(in_root("work"));
    soak.plain_headers = headers_create(in_root("plain"));
    soak.plain_client = client_start(soak.plain_headers.folder, true);
    for (size_t i = 0; i < CLIENT_COUNT; i++)
        soak.slots[i].client = client_start(soak.headers.folder, false);
}

/* Returns whether every process has ended by itself. */
static bool tear_down(pid_t daemon)
{
    client_kill(soak.plain_client);
    for (size_t i = 0; i < CLIENT_COUNT; i++)
        client_kill(soak.slots[i].client);
    if (daemon > 0)
        kill(daemon, SIGTERM);
    const int64_t deadline = monotonic_ms() + DEADLINE_MS;
    pid_t ended;
    while ((ended = waitpid(-1, NULL, WNOHANG)) >= 0 && monotonic_ms() < deadline)
        if (ended == 0)
            usleep(10 * 1000);
    return ended < 0;
}

static void report(int64_t took_ms)
{
    printf("%lu requests in %.0f s: %lu right, %lu wrong, %lu refused after a worker's kill, "
           "%lu lost with their client\n",
           soak.requests, (double)took_ms / 1000, soak.right, soak.wrong, soak.refused,
           soak.abandoned);
    printf("the slowest took %.1f s; %lu distinct inputs; %lu header edits\n",
           (double)soak.slowest_ms / 1000, soak.distinct, soak.edits);
    printf("killed: %lu daemons, %lu workers, %lu clients\ncounters:", soak.kills[DAEMON],
           soak.kills[WORKER], soak.kills[CLIENT]);
    const struct counters *counters = counters_open(in_root("cache"));
    for (enum counter i = 0; i < COUNTER_COUNT; i++)
        if (counters_get(counters, i) > 0)
            printf(" %s=%llu", counter_name(i), (unsigned long long)counters_get(counters, i));
    printf("\nthe last daemon, over the second half:");
    for (size_t i = 0; i < PERIOD_COUNT; i++)
        printf(" %ld KiB and %ld descriptors%s", soak.least[i].kibibytes, soak.least[i].descriptors,
               i + 1 < PERIOD_COUNT ? "," : "\n");
}

static const char *find_failure(pid_t last_daemon, bool have_all_ended)
{
    /* The first period is for warming up. */
    const struct footprint early = soak.least[1];
    const struct footprint late = soak.least[PERIOD_COUNT - 1];
    if (soak.wrong > 0)
        return "some results were wrong";
    if (last_daemon == 0 || last_daemon != soak.spared_daemon)
        return "the daemon did not live through the second half";
    if (late.kibibytes > early.kibibytes + GROWTH_LIMIT_KIB ||
        late.descriptors > early.descriptors + DESCRIPTOR_GROWTH_LIMIT)
        return "the daemon grew";
    return have_all_ended ? NULL : "some processes outlived the daemon";
}

int main(int argc, char **argv)
{
    if (argc == 2 && equals(argv[1], CLIENT_ARGUMENT))
        return client_serve();
    soak.requests = argc > 1 ? strtoul(argv[1], NULL, 10) : 100000;
    const unsigned long seed = argc > 2 ? strtoul(argv[2], NULL, 10) : 1;
    if (argc > 3 || soak.requests < 2UL * PERIOD_COUNT * REQUESTS_PER_SAMPLE)
        errx(2, "usage: accd-soak [REQUESTS [SEED]], with at least %d requests",
             2 * PERIOD_COUNT * REQUESTS_PER_SAMPLE);
    soak.random = (struct random){{0x330e, (unsigned short)seed, (unsigned short)(seed >> 16)}};

    set_up();
    const int64_t started_ms = monotonic_ms();
    run_half(soak.requests / 2, false);
    run_half(soak.requests - soak.requests / 2, true);
    report(monotonic_ms() - started_ms);
    const pid_t daemon = process_of_daemon();
    const char *failure = find_failure(daemon, tear_down(daemon));
    if (failure)
        errx(EXIT_FAILURE, "%s; see %s", failure, soak.root);
    folder_remove(soak.root);
    return EXIT_SUCCESS;
}
