#include "system/users.h"

#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <uthash.h>

#include "protocol/frame.h"
#include "system/spawn.h"

/* A user who keeps killing the daemon must not keep the service busy with new ones. */
enum { STARTS_PER_PERIOD = 10, PERIOD_MS = 1000 };
/* Lets about two thousand connections wait for a daemon, if the system allows that much. */
enum { QUEUE_BYTES = 1 << 20 };

struct user {
    struct arena arena;
    uid_t uid;
    int daemon_fd;
    struct identity identity; /* of that daemon */
    int64_t period_start_ms;
    unsigned starts;
    UT_hash_handle hh;
};

static bool read_identity(int fd, struct identity *ret)
{
    static gid_t groups[NGROUPS_MAX];
    struct ucred peer;
    socklen_t size = sizeof groups;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0 ||
        getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &size) < 0)
        return false;
    *ret = (struct identity){peer.uid, peer.gid, groups, size / sizeof *groups};
    return true;
}

static bool has_same_groups(const struct identity *a, const struct identity *b)
{
    return a->gid == b->gid && a->group_count == b->group_count &&
           memcmp(a->groups, b->groups, a->group_count * sizeof *a->groups) == 0;
}

static void release_daemon(struct user *user)
{
    close_if_open(&user->daemon_fd);
    user->daemon_fd = -1;
    arena_release(&user->arena);
}

static bool has_daemon(struct user *user)
{
    if (user->daemon_fd >= 0 && poll(&(struct pollfd){user->daemon_fd}, 1, 0) > 0)
        release_daemon(user);
    return user->daemon_fd >= 0;
}

static void start_daemon(const struct users *users, struct user *user,
                         const struct identity *identity)
{
    if (monotonic_ms() - user->period_start_ms >= PERIOD_MS) {
        user->period_start_ms = monotonic_ms();
        user->starts = 0;
    }
    int ends[2];
    if (++user->starts > STARTS_PER_PERIOD ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
        return;
    setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &(int){QUEUE_BYTES}, sizeof(int));
    if (fork() == 0)
        spawn_daemon(&users->settings, users->namespace, identity, ends[1]);
    close(ends[1]);
    user->daemon_fd = ends[0];
    user->identity = *identity;
    user->identity.groups = (const gid_t *)arena_copy(&user->arena, identity->groups,
                                                      identity->group_count * sizeof(gid_t));
}

void users_hand_over(struct users *users, int fd)
{
    struct identity identity;
    if (!read_identity(fd, &identity))
        return;
    struct user *user;
    HASH_FIND(hh, users->table, &identity.uid, sizeof identity.uid, user);
    if (!user) {
        if (!(user = malloc(sizeof *user)))
            return;
        *user = (struct user){.uid = identity.uid, .daemon_fd = -1};
        HASH_ADD(hh, users->table, uid, sizeof user->uid, user);
    }
    if (!has_daemon(user))
        start_daemon(users, user, &identity);
    /* A process with other groups may read other files. */
    if (user->daemon_fd >= 0 && has_same_groups(&identity, &user->identity))
        descriptor_send(user->daemon_fd, fd);
}

void users_release(struct users *users, bool all)
{
    struct user *user;
    struct user *next;
    HASH_ITER(hh, users->table, user, next) {
        if (!all && (has_daemon(user) || monotonic_ms() - user->period_start_ms < PERIOD_MS))
            continue;
        HASH_DEL(users->table, user); /* NOLINT(clang-analyzer-unix.Malloc): misreads uthash */
        release_daemon(user);
        free(user);
    }
}
