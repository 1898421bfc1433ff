#include "remote/bid.h"

enum {
    NOTE_SIZE_LIMIT = 1024,
    SHORTEST_POLL_MS = 20,
    /* A waiter is late by about half of one pause, and each pause is this part of its wait. */
    POLL_FRACTION = 3,
    UNSHAREABLE_LIFE_MS = 60 * 60 * 1000,
};

static uint64_t now_ms(const struct bid *bid)
{
    return uv_now(bid->name.store->remote->loop);
}

static void forget(struct errand **errand)
{
    if (*errand)
        (*errand)->on_answer = NULL;
    *errand = NULL;
}

void bid_stop(struct bid *bid)
{
    forget(&bid->claim);
    forget(&bid->poll);
    bid->state = BID_IDLE;
}

static void end(struct bid *bid, __typeof__(bid->state) state)
{
    bid_stop(bid);
    bid->state = state;
    bid->name.generation += state == BID_OVER;
    bid->on_end(bid);
}

static void poll_later(struct bid *bid)
{
    uint64_t pause = bid->has_good_note ? (now_ms(bid) - bid->started_ms) / POLL_FRACTION : 0;
    pause = pause < SHORTEST_POLL_MS   ? SHORTEST_POLL_MS
            : pause > LEASE_RENEWAL_MS ? LEASE_RENEWAL_MS
                                       : pause;
    bid->next_poll_ms = now_ms(bid) + pause / 2 + uv_hrtime() % pause;
}

/* NULL unless it is genuine, and not left over from an earlier generation. */
static const Remote__Note *open_note(const struct bid *bid, struct operation *operation)
{
    blob content;
    const Remote__Note *note =
        operation->answer == ANSWER_YES &&
                seal_open(&bid->name.store->seal, operation->name, operation->body, &content)
            ? message_unpack(&operation->arena, &remote__note__descriptor, content)
            : NULL;
    return note && note->generation >= bid->name.generation ? note : NULL;
}

/* The note's own time keeps a store from replaying an old one. */
static void follow_note(struct bid *bid, const Remote__Note *note)
{
    const int64_t age_ms = clock_ns(CLOCK_REALTIME) / NS_PER_MS - note->written_ns / NS_PER_MS;
    bid->name.generation = note->generation;
    if (note->state == REMOTE__NOTE__STATE__UNSHAREABLE && age_ms < UNSHAREABLE_LIFE_MS) {
        end(bid, BID_FUTILE);
    } else if (note->state != REMOTE__NOTE__STATE__HOLDING || age_ms >= LEASE_LIFE_MS) {
        end(bid, BID_OVER);
    } else {
        if (note->written_ns > bid->written_ns) {
            bid->written_ns = note->written_ns;
            bid->renewed_ms = now_ms(bid);
        }
        forget(&bid->claim);
        bid->state = BID_WAITING;
        bid->has_waited = true;
        poll_later(bid);
    }
}

static void claim(struct bid *bid);

static void on_note(void *asker, struct operation *operation)
{
    struct bid *bid = asker;
    bid->poll = NULL;
    const Remote__Note *note = open_note(bid, operation);
    bid->has_good_note = note != NULL;
    if (note)
        follow_note(bid, note);
    else if (bid->state == BID_LOOKING)
        claim(bid);
    else if (bid->state == BID_WAITING && operation->answer == ANSWER_NO)
        end(bid, BID_OVER);
    else
        poll_later(bid);
}

static void read_note(struct bid *bid)
{
    AUTO_ARENA struct arena arena = {0};
    const struct operation reading = {.action = ACTION_GET,
                                      .name = lease_note_name(&arena, &bid->name),
                                      .size_limit = NOTE_SIZE_LIMIT};
    bid->poll = remote_store_ask(bid->name.store, reading, on_note, bid);
}

static void on_claimed(void *asker, struct operation *operation)
{
    struct bid *bid = asker;
    bool *doubts_claims = &bid->name.store->doubts_claims;
    bid->claim = NULL;
    *doubts_claims &= operation->answer != ANSWER_YES;
    /* Without claims, the note alone still keeps most others from compiling. */
    if (operation->answer == ANSWER_NO && !*doubts_claims)
        bid->state = BID_DOUBTING;
    else
        end(bid, operation->answer <= ANSWER_NO ? BID_WON : BID_FUTILE);
}

/* The note is polled meanwhile, since some servers keep the losers of a race waiting for seconds.
 */
static void claim(struct bid *bid)
{
    AUTO_ARENA struct arena arena = {0};
    const struct operation claiming = {.action = ACTION_CLAIM,
                                       .name = lease_claim_name(&arena, &bid->name)};
    bid->state = BID_CLAIMING;
    bid->claim = remote_store_ask(bid->name.store, claiming, on_claimed, bid);
    poll_later(bid);
}

void bid_start(struct bid *bid)
{
    *bid = (struct bid){bid->name, bid->on_end, BID_LOOKING, .started_ms = now_ms(bid)};
    /* A later generation is known from a note that has just been read. */
    if (bid->name.generation == 0)
        read_note(bid);
    else
        claim(bid);
}

bool bid_is_at_ease(const struct bid *bid)
{
    return bid->state == BID_WAITING && bid->has_good_note && !bid->poll;
}

void bid_tick(struct bid *bid)
{
    const bool polls = bid->state >= BID_CLAIMING && bid->state <= BID_WAITING;
    if (bid->state == BID_WAITING && now_ms(bid) - bid->renewed_ms >= LEASE_LIFE_MS)
        end(bid, BID_OVER);
    else if (polls && !bid->poll && now_ms(bid) >= bid->next_poll_ms)
        read_note(bid);
}
