#include "remote/lease.h"

#include "base/text.h"
#include "remote/layout.h"

enum {
    /* A node that missed the entry just before it appeared must still lose its claim. */
    LINGER_MS = 3000,
    LINGER_POLL_MS = 50,
};

struct lease {
    struct arena arena;
    struct lease_name name;
    uv_timer_t timer;
    Remote__Note__State state;
    bool is_published;
    /* One note at a time, or a renewal could overtake the release. */
    bool is_writing;
    Remote__Note__State written_state;
    uint64_t linger_end_ms;
};

static const char *entry_name(struct arena *arena, const struct lease_name *name)
{
    return seal_name(arena, &name->store->seal, &name->key, name->slot);
}

const char *lease_claim_name(struct arena *arena, const struct lease_name *name)
{
    return arena_printf(arena, "%s" LAYOUT_CLAIM_SUFFIX "%u", entry_name(arena, name),
                        name->generation);
}

const char *lease_note_name(struct arena *arena, const struct lease_name *name)
{
    return arena_printf(arena, "%s" LAYOUT_NOTE_SUFFIX, entry_name(arena, name));
}

static void on_closed(uv_handle_t *timer)
{
    struct lease *lease = CONTAINER_OF(timer, struct lease, timer);
    lease->name.store->remote->duties--;
    arena_release_owner(&lease->arena);
}

static void finish(void *asker, struct operation *operation)
{
    (void)operation;
    uv_close((uv_handle_t *)&((struct lease *)asker)->timer, on_closed);
}

/* A claim without its note would have the next node wait for one. */
static void on_unclaimed(void *asker, struct operation *operation)
{
    struct lease *lease = asker;
    const struct operation removal = {.action = ACTION_REMOVE,
                                      .name = lease_note_name(&lease->arena, &lease->name)};
    if (operation->answer <= ANSWER_NO)
        remote_store_ask(lease->name.store, removal, finish, lease);
    else
        finish(lease, operation);
}

static void on_linger_tick(uv_timer_t *timer)
{
    struct lease *lease = CONTAINER_OF(timer, struct lease, timer);
    if (uv_now(timer->loop) < lease->linger_end_ms && !lease->name.store->remote->is_stopping)
        return;
    uv_timer_stop(timer);
    remote_store_ask(lease->name.store,
                     (struct operation){.action = ACTION_UNCLAIM,
                                        .name = lease_claim_name(&lease->arena, &lease->name)},
                     on_unclaimed, lease);
}

static void write_note(struct lease *lease);

static void on_written(void *asker, struct operation *operation)
{
    struct lease *lease = asker;
    lease->is_writing = false;
    if (lease->state == REMOTE__NOTE__STATE__HOLDING)
        return;
    if (lease->written_state != lease->state) {
        write_note(lease);
    } else if (lease->is_published && lease->name.generation == 0) {
        /* Later generations stay, since their note is what leads past the earlier claims. */
        lease->linger_end_ms = uv_now(lease->timer.loop) + LINGER_MS;
        uv_timer_start(&lease->timer, on_linger_tick, 0, LINGER_POLL_MS);
    } else {
        finish(lease, operation);
    }
}

static void write_note(struct lease *lease)
{
    if (lease->is_writing)
        return;
    AUTO_ARENA struct arena arena = {0};
    struct remote_store *store = lease->name.store;
    Remote__Note note = REMOTE__NOTE__INIT;
    note.state = lease->written_state = lease->state;
    note.generation = lease->name.generation;
    note.written_ns = clock_ns(CLOCK_REALTIME);
    const char *name = lease_note_name(&arena, &lease->name);
    const blob sealed = seal_close(&arena, &store->seal, name, message_pack(&arena, &note.base));
    lease->is_writing = true;
    remote_store_ask(store, (struct operation){.action = ACTION_PUT, .name = name, .body = sealed},
                     on_written, lease);
}

static void renew(uv_timer_t *timer)
{
    write_note(CONTAINER_OF(timer, struct lease, timer));
}

struct lease *lease_hold(const struct lease_name *name)
{
    struct lease *lease = ARENA_OWNER(struct lease);
    lease->name = *name;
    name->store->remote->duties++;
    uv_timer_init(name->store->remote->loop, &lease->timer);
    uv_unref((uv_handle_t *)&lease->timer);
    uv_timer_start(&lease->timer, renew, LEASE_RENEWAL_MS, LEASE_RENEWAL_MS);
    write_note(lease);
    return lease;
}

void lease_release(struct lease **owned, enum lease_end end)
{
    struct lease *lease = *owned;
    if (!lease)
        return;
    *owned = NULL;
    lease->state =
        end == LEASE_UNSHAREABLE ? REMOTE__NOTE__STATE__UNSHAREABLE : REMOTE__NOTE__STATE__RELEASED;
    lease->is_published = end == LEASE_PUBLISHED;
    uv_timer_stop(&lease->timer);
    write_note(lease);
}
