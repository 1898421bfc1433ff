/* In-memory headers, stored once however many requests bring them. A part is a header's text or a
 * HeaderSet, named by its digest. Functions that return int give a negative errno on failure. */
#pragma once

#include "cache/sql.h"
#include "protocol/stored.pb-c.h"

enum part_type { PART_TEXT, PART_SET };

struct digest parts_digest(enum part_type type, blob plain);
/* 1, or 0 if it is missing or damaged. */
int parts_load(struct store *store, struct arena *arena, enum part_type type, blob digest,
               blob *ret);
int parts_load_set(struct store *store, struct arena *arena, blob digest, Stored__HeaderSet **ret);

/* The rest is for use within a transaction. */
/* 1 or 0. */
int parts_have(struct store *store, blob digest);
int parts_add_text(struct store *store, blob digest, blob plain);
/* Leaves out a set of which a text is missing. */
int parts_add_set(struct store *store, blob digest, blob plain);
/* Removes what no recipe uses, which an import may leave. */
int parts_sweep(struct store *store);
