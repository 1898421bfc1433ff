#include "remote/remote.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/random.h>

#include "base/install.h"
#include "base/log.h"
#include "base/text.h"
#include "remote/layout.h"

enum { FIRST_PAUSE_MS = 500, LONGEST_PAUSE_MS = 30 * 1000, DRAIN_POLL_MS = 2 };

static void on_errand_answered(struct operation *operation)
{
    struct errand *errand = CONTAINER_OF(operation, struct errand, operation);
    counters_add(errand->store->remote->counters, COUNTER_remote_failures,
                 operation->answer >= ANSWER_REFUSED);
    if (errand->on_answer)
        errand->on_answer(errand->asker, operation);
    arena_release(&operation->arena);
    free(errand);
}

struct errand *remote_store_ask(struct remote_store *store, struct operation wish,
                                void (*on_answer)(void *asker, struct operation *operation),
                                void *asker)
{
    struct errand *errand = malloc(sizeof *errand);
    if (!errand)
        abort();
    *errand = (struct errand){wish, store, on_answer, asker};
    struct operation *operation = &errand->operation;
    operation->folder = store->seal.folder;
    operation->name = arena_strdup(&operation->arena, wish.name);
    operation->body = blob_copy(&operation->arena, wish.body);
    operation->on_answer = on_errand_answered;
    counters_add(store->remote->counters, COUNTER_remote_requests, 1);
    store->transport->start(store->transport, operation);
    return errand;
}

static const char *load_seal(struct arena *arena, struct remote_store *store)
{
    const char *signing_key = store->address.signing_key_file;
    const char *pem_file = signing_key ?: store->address.public_key_file;
    const char *path = pem_file ?: store->remote->key_file;
    blob key;
    const char *problem = path ? NULL : secrets_find_own_key(arena, &path);
    if (problem || (problem = secrets_read(arena, path, &key)))
        return problem;
    if (!pem_file)
        store->seal = seal_from_secret(key);
    else if (!seal_from_pem(key, signing_key != NULL, &store->seal))
        return arena_printf(arena, "%s is not an Ed25519 %s in PEM form", path,
                            signing_key ? "private key without a passphrase" : "public key");
    store->key_file = arena_strdup(&store->remote->arena, path);
    return NULL;
}

static const char *open_transport(struct arena *arena, struct remote_store *store)
{
    transport_opener *open_one = folder_transport_open;
    if (store->address.kind != ADDRESS_FOLDER) {
        void *library = dlopen(install_path(arena, HTTP_TRANSPORT_LIBRARY), RTLD_LAZY);
        if (!library || !(open_one = dlsym(library, "http_transport_open")))
            return arena_strdup(arena, dlerror());
    }
    store->transport = open_one(store->remote->loop, &store->address, &store->credentials);
    return store->transport ? NULL : "cannot start the transport";
}

const char *remote_store_prepare(struct remote_store *store)
{
    /* The credentials are read again, since they may have been renewed. */
    struct arena *arena = &store->arena;
    arena_release(arena);
    store->credentials = (struct credentials){0};
    const char *problem = store->key_file ? NULL : load_seal(arena, store);
    if (problem ||
        (problem = secrets_load_credentials(arena, &store->address, &store->credentials)))
        return problem;
    return store->transport ? NULL : open_transport(arena, store);
}

const char *remote_store_unused_name(struct arena *arena, const struct remote_store *store)
{
    struct digest key = {0};
    if (getentropy(&key, sizeof key) < 0)
        abort();
    return seal_name(arena, &store->seal, &key, 0);
}

static void probe(uv_timer_t *timer);

/* At a random time, so that nodes do not come back all at once. */
static void probe_later(struct remote_store *store, const char *problem)
{
    store->problem = arena_strdup(&store->arena, problem);
    uv_timer_start(&store->probe_timer, probe, store->pause_ms + uv_hrtime() % store->pause_ms, 0);
    if (store->pause_ms * 2 <= LONGEST_PAUSE_MS)
        store->pause_ms *= 2;
}

static void on_probed(void *asker, struct operation *operation)
{
    struct remote_store *store = asker;
    const struct remote *remote = store->remote;
    const bool reads = operation->action == ACTION_GET;
    if (uv_now(remote->loop) - store->probe_started_ms > remote->timeout_ms) {
        probe_later(store, "it does not answer in time");
    } else if (reads && operation->answer != ANSWER_NO) {
        probe_later(store, operation->answer == ANSWER_YES ? "it has objects that nobody wrote"
                                                           : operation->problem);
    } else {
        store->problem = NULL;
        log_line("the remote store %s is back", store->address.shown);
    }
}

static void ask_probe(struct remote_store *store, void (*on_answer)(void *, struct operation *))
{
    AUTO_ARENA struct arena arena = {0};
    const bool claims = store->probe_action == ACTION_CLAIM;
    /* Always the same claim, which leaves one file at most. */
    const char *name = claims
                           ? arena_printf(&arena, "%s" LAYOUT_CLAIM_SUFFIX "0",
                                          seal_name(&arena, &store->seal, &(struct digest){0}, 0))
                           : remote_store_unused_name(&arena, store);
    store->probe_started_ms = uv_now(store->remote->loop);
    remote_store_ask(store, (struct operation){.action = store->probe_action, .name = name},
                     on_answer, store);
}

static void probe(uv_timer_t *timer)
{
    struct remote_store *store = CONTAINER_OF(timer, struct remote_store, probe_timer);
    const char *problem = remote_store_prepare(store);
    store->problem = "it has failed, and is being tried again";
    if (problem)
        probe_later(store, problem);
    else
        ask_probe(store, on_probed);
}

void remote_store_pause(struct remote_store *store, enum action action, const char *problem)
{
    if (store->problem)
        return;
    log_problem("doing without the remote store %s: %s", store->address.shown, problem);
    store->probe_action = action;
    probe_later(store, problem);
}

void remote_store_praise(struct remote_store *store)
{
    if (!store->problem)
        store->pause_ms = FIRST_PAUSE_MS;
}

void remote_init(struct remote *remote, uv_loop_t *loop, const struct settings *settings,
                 struct counters *counters)
{
    *remote = (struct remote){.loop = loop,
                              .counters = counters,
                              .key_file = settings->remote_key_file,
                              .timeout_ms = settings->remote_timeout};
    address_list addresses = {0};
    remote->problem = addresses_parse(&remote->arena, settings->remote ?: "", &addresses);
    remote->count = addresses.count;
    remote->stores = ARENA_NEW(&remote->arena, struct remote_store, addresses.count);
    for (size_t i = 0; i < addresses.count; i++) {
        struct remote_store *store = &remote->stores[i];
        *store = (struct remote_store){remote, addresses.items[i], .pause_ms = FIRST_PAUSE_MS};
        uv_timer_init(loop, &store->probe_timer);
        uv_unref((uv_handle_t *)&store->probe_timer);
    }
}

void remote_wake(struct remote *remote)
{
    for (struct remote_store *store = remote->stores; store < remote->stores + remote->count;
         store++) {
        if (store->transport || store->problem)
            continue;
        const char *problem = remote_store_prepare(store);
        uv_update_time(remote->loop);
        if (problem)
            remote_store_pause(store, ACTION_GET, problem);
        else if (strncasecmp(store->address.place, "https:", strlen("https:")) == 0)
            ask_probe(store, NULL); /* gets the handshake done */
    }
}

static void on_drain_tick(uv_timer_t *timer)
{
    const struct remote *remote = CONTAINER_OF(timer, struct remote, drain);
    if (remote->duties > 0 && uv_now(remote->loop) < remote->drain_end_ms)
        return;
    if (remote->duties > 0)
        log_problem("giving up on %u uploads and leases", remote->duties);
    uv_timer_stop(timer);
}

void remote_stop(struct remote *remote, uint64_t patience_ms)
{
    remote->is_stopping = true;
    remote->drain_end_ms = uv_now(remote->loop) + patience_ms;
    uv_timer_init(remote->loop, &remote->drain);
    if (remote->count > 0)
        uv_timer_start(&remote->drain, on_drain_tick, DRAIN_POLL_MS, DRAIN_POLL_MS);
}

const char *remote_problem(struct arena *arena, const struct remote *remote)
{
    for (const struct remote_store *store = remote->stores; store < remote->stores + remote->count;
         store++)
        if (store->problem)
            return arena_printf(arena, "doing without the remote store %s: %s",
                                store->address.shown, store->problem);
    return remote->problem;
}
