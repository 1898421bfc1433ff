/* Publishes results in the background. Each store has a queue, which waits while the store fails.
 */
#pragma once

#include "remote/lease.h"
#include "remote/survey.h"

enum { UPLOAD_ANY_SLOT = -1 };

/* Copies what it needs. With any slot, it first looks whether the store has the result already. It
 * takes the lease, if there is one. */
void upload_add(struct remote_store *store, const struct query *query, const Wire__Reply *reply,
                int slot, struct lease **lease);
/* Whether what is compiled now could be expected in the store soon. */
bool uploads_are_flowing(const struct remote_store *store);
