#include "remote/tool/trials.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/text.h"
#include "remote/layout.h"

enum {
    PATIENCE_MS = 15000,
    /* Over the 1 MiB at which nginx stops by default. */
    OBJECT_SIZE = 2 << 20,
    RACERS = 4,
    SHORTEST_SAFE_KEY = 16,
};

/* In the arena, since an answer may come after it was given up on. */
struct outcome {
    struct arena *arena;
    unsigned answered;
    unsigned yeses;
    struct operation last; /* a failed one, if any has failed */
    double ms;
};

static bool has_failed(const struct outcome *outcome)
{
    return outcome->last.answer >= ANSWER_REFUSED;
}

static void on_answer(void *asker, struct operation *operation)
{
    struct outcome *outcome = asker;
    outcome->answered++;
    uv_stop(uv_default_loop());
    outcome->yeses += operation->answer == ANSWER_YES;
    arena_adopt(outcome->arena, &operation->arena);
    if (!has_failed(outcome))
        outcome->last = *operation;
}

static void on_impatience(uv_timer_t *timer)
{
    uv_stop(timer->loop);
}

static const struct outcome *race(struct arena *arena, struct remote_store *store,
                                  struct operation wish, unsigned copies)
{
    static uv_timer_t timer;
    if (!timer.loop)
        uv_timer_init(store->remote->loop, &timer);
    uv_update_time(timer.loop);
    uv_timer_start(&timer, on_impatience, PATIENCE_MS, 0);
    const uint64_t start_ns = uv_hrtime();
    struct outcome *outcome = ARENA_NEW(arena, struct outcome, 1);
    outcome->arena = arena;
    for (unsigned i = 0; i < copies; i++)
        remote_store_ask(store, wish, on_answer, outcome);
    while (outcome->answered < copies && uv_is_active((uv_handle_t *)&timer))
        uv_run(timer.loop, UV_RUN_DEFAULT);
    outcome->ms = (double)(uv_hrtime() - start_ns) / NS_PER_MS;
    if (outcome->answered < copies)
        outcome->last = (struct operation){.answer = ANSWER_FAILED,
                                           .problem = "it does not answer",
                                           .remedy = "Check the server and the network."};
    return outcome;
}

static const struct outcome *perform(struct arena *arena, struct remote_store *store,
                                     enum action action, const char *name)
{
    return race(
        arena, store,
        (struct operation){.action = action, .name = name, .size_limit = 2 * (size_t)OBJECT_SIZE},
        1);
}

static struct trial failure_of(const struct outcome *outcome)
{
    return (struct trial){.detail = outcome->last.problem, .remedy = outcome->last.remedy};
}

static struct trial try_setting_up(struct arena *arena, struct remote_store *store)
{
    const char *problem = remote_store_prepare(store);
    if (problem)
        return (struct trial){.detail = problem};
    const bool is_secret = !store->address.public_key_file;
    const char *files[] = {is_secret ? store->key_file : NULL, store->address.credentials_file};
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i] && stat(files[i], &status) == 0 && status.st_mode & S_IWOTH)
            return (struct trial){.detail = arena_printf(arena, "anyone can change %s", files[i]),
                                  .remedy = "Close it with 'chmod o-rw'."};
    struct trial trial = {
        .is_ok = true,
        .detail = arena_printf(arena, "key %s, from %s", store->seal.folder, store->key_file)};
    if (is_secret && stat(store->key_file, &status) == 0)
        trial.remedy = status.st_size < SHORTEST_SAFE_KEY
                           ? "So short a key can be guessed. Make one with 'openssl rand -hex 32'."
                       : status.st_mode & S_IROTH
                           ? "Whoever can read the key can plant code. Close it with 'chmod o-r'."
                           : NULL;
    return trial;
}

static struct trial try_reading(struct arena *arena, struct remote_store *store)
{
    struct stat status;
    const char *name = remote_store_unused_name(arena, store);
    const struct outcome *outcome = perform(arena, store, ACTION_GET, name);
    /* The first one has had to connect. */
    if (!has_failed(outcome))
        outcome = perform(arena, store, ACTION_GET, name);
    if (has_failed(outcome))
        return failure_of(outcome);
    if (outcome->yeses > 0)
        return (struct trial){.detail = "it has an object that nobody wrote",
                              .remedy = "Let the server answer 404 for what it does not have."};
    if (store->address.kind == ADDRESS_FOLDER && store->address.is_read_only &&
        stat(arena_printf(arena, "%s/%s", store->address.place, store->seal.folder), &status) < 0)
        return (struct trial){.detail = "nothing has been published there with this key",
                              .remedy = "Check the folder's name, and use its publisher's key."};
    const uint64_t timeout_ms = store->remote->timeout_ms;
    /* A miss has two round trips to make. */
    const bool is_quick = 2 * outcome->ms <= (double)timeout_ms;
    return (struct trial){.is_ok = is_quick,
                          .detail = arena_printf(arena, "a round trip takes %.1f ms", outcome->ms),
                          .remedy = is_quick
                                        ? NULL
                                        : arena_printf(arena,
                                                       "Raise ACCD_REMOTE_TIMEOUT from %" PRIu64
                                                       " ms to several round trips.",
                                                       timeout_ms)};
}

static struct trial try_writing(struct arena *arena, struct remote_store *store)
{
    const char *name = remote_store_unused_name(arena, store);
    const blob object = seal_close(arena, &store->seal, name,
                                   blob_of(arena_zeroed(arena, OBJECT_SIZE), OBJECT_SIZE));
    const struct outcome *put = race(
        arena, store, (struct operation){.action = ACTION_PUT, .name = name, .body = object}, 1);
    if (has_failed(put))
        return failure_of(put);
    const struct outcome *got = perform(arena, store, ACTION_GET, name);
    const struct outcome *removal = perform(arena, store, ACTION_REMOVE, name);
    if (has_failed(got))
        return failure_of(got);
    if (!blob_equals(got->last.body, object))
        return (struct trial){.detail = got->yeses > 0 ? "an object came back changed"
                                                       : "an object that it took is not there",
                              .remedy = "Check the server, and any cache in front of it."};
    return (struct trial){
        .is_ok = true,
        .detail = arena_printf(arena, "2 MiB went up in %.1f ms and came back in %.1f ms", put->ms,
                               got->ms),
        .remedy = has_failed(removal)
                      ? "It takes no removals, so each lease leaves two small files."
                      : NULL};
}

static struct trial try_leasing(struct arena *arena, struct remote_store *store)
{
    const char *name =
        arena_printf(arena, "%s" LAYOUT_CLAIM_SUFFIX "0", remote_store_unused_name(arena, store));
    const struct operation claim = {.action = ACTION_CLAIM, .name = name};
    const struct outcome *first = race(arena, store, claim, RACERS);
    const struct outcome *late = race(arena, store, claim, 1);
    perform(arena, store, ACTION_UNCLAIM, name);
    if (has_failed(first))
        return failure_of(first);
    const unsigned winners = first->yeses + late->yeses;
    return (struct trial){
        .is_ok = winners == 1,
        .detail = arena_printf(arena, "%u of %d claims won", winners, RACERS + 1),
        .remedy = winners == 1 ? NULL
                  : store->address.kind == ADDRESS_S3
                      ? "Its conditional PUT is not atomic. The store works, but nodes that start "
                        "together may each compile a kernel."
                      : "Let the server take MKCOL. The store works without, but nodes that start "
                        "together may each compile a kernel."};
}

trial_list trials_run(struct arena *arena, struct remote_store *store)
{
    static const struct {
        const char *name;
        struct trial (*run)(struct arena *arena, struct remote_store *store);
        bool writes;
    } steps[] = {{"set-up", try_setting_up},
                 {"reading", try_reading},
                 {"writing", try_writing, true},
                 {"leases", try_leasing, true}};
    trial_list trials = {0};
    for (size_t i = 0; i < COUNT_OF(steps) && !(steps[i].writes && store->address.is_read_only);
         i++) {
        struct trial trial = steps[i].run(arena, store);
        trial.name = steps[i].name;
        PUSH(arena, trials, trial);
        if (!trial.is_ok)
            break;
    }
    return trials;
}
