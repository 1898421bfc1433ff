/* The daemon of each user, started with that user's rights and handed that user's connections. */
#pragma once

#include "base/settings.h"

struct users {
    struct settings settings;
    uint64_t namespace; /* the mount namespace whose clients are served */
    struct user *table;
};

/* Reads nothing from the connection. If it cannot be handed over, its client finds it closed and
 * starts a daemon of its own. */
void users_hand_over(struct users *users, int fd);
/* Forgets the daemons that have ended. With `all`, also tells the rest to finish and end. */
void users_release(struct users *users, bool all);
