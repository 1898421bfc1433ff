#include "client/pool.h"

#include <stdatomic.h>
#include <sys/stat.h>

#include "base/util.h"

enum slot_state { EMPTY, BUSY, FULL };

static struct slot {
    _Atomic enum slot_state state;
    int fd;
    pid_t owner;
    struct stat identity;
} slots[16];

static struct slot *claim(enum slot_state wanted)
{
    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        enum slot_state expected = wanted;
        if (atomic_compare_exchange_strong(&slots[i].state, &expected, BUSY))
            return &slots[i];
    }
    return NULL;
}

int pool_take(void)
{
    for (struct slot *slot; (slot = claim(FULL));) {
        /* The program may have closed the descriptor, and have its number in use for its own. */
        struct stat now;
        const int fd = slot->fd;
        const bool is_ours = fstat(fd, &now) == 0 && now.st_dev == slot->identity.st_dev &&
                             now.st_ino == slot->identity.st_ino;
        const bool is_inherited = slot->owner != getpid();
        slot->state = EMPTY;
        if (is_ours && !is_inherited)
            return fd;
        if (is_ours)
            close(fd);
    }
    return -1;
}

void pool_put(int fd)
{
    struct stat identity;
    /* In a program without standard streams, its stray output must not reach the daemon. */
    struct slot *slot = fd > STDERR_FILENO && fstat(fd, &identity) == 0 ? claim(EMPTY) : NULL;
    if (!slot) {
        close(fd);
        return;
    }
    slot->fd = fd;
    slot->owner = getpid();
    slot->identity = identity;
    slot->state = FULL;
}
