/* A lease says which node compiles for a slot. It is only advice.
 *
 * Whoever wins the claim of a generation holds it, and says so in a sealed note, which it renews.
 * When the note is released or goes stale, the others race for the next generation. */
#pragma once

#include "protocol/remote.pb-c.h"
#include "remote/remote.h"

enum { LEASE_RENEWAL_MS = 1000, LEASE_LIFE_MS = 5000 };

struct lease_name {
    struct remote_store *store;
    struct digest key;
    unsigned slot;
    uint32_t generation;
};

const char *lease_claim_name(struct arena *arena, const struct lease_name *name);
const char *lease_note_name(struct arena *arena, const struct lease_name *name);

struct lease;

/* Renews it until it is released. */
struct lease *lease_hold(const struct lease_name *name);

enum lease_end { LEASE_PUBLISHED, LEASE_ABANDONED, LEASE_UNSHAREABLE };

/* Takes the lease, if there is one, and leaves NULL. It frees itself. */
void lease_release(struct lease **owned, enum lease_end end);
