#include "server/intake.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>

#include "base/text.h"
#include "protocol/endpoint.h"
#include "protocol/frame.h"
#include "server/peer.h"

#define LOCK_SUFFIX ".lock"

enum { BACKLOG = 4096 };

static ino_t socket_inode(const struct intake *intake)
{
    struct stat status;
    return lstat(intake->socket_path, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

static int take_connection(const struct intake *intake)
{
    if (intake->kind == INTAKE_HANDED)
        return descriptor_receive(intake->fd);
    const int fd = accept4(intake->fd, NULL, NULL, SOCK_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

static void on_waiting(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    struct server *server = poll->data;
    struct intake *intake = &server->intake;
    const int fd = peers_make_room(server) ? take_connection(intake) : -EMFILE;
    if (fd >= 0)
        peer_open(server, fd);
    else if (fd != -EAGAIN)
        uv_poll_stop(poll);
    intake->has_ended = fd == -ECONNRESET && intake->kind == INTAKE_HANDED;
    server_stop_if_displaced(server);
}

/* Held while the daemon listens, so that no other replaces its socket. */
static int take_lock(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    struct stat held;
    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0 || fstat(fd, &held) < 0)
        return -errno;
    /* The last holder removes the file as it stops. */
    return held.st_nlink > 0 ? take_fd(&fd) : take_lock(path);
}

/* Every batch job has its own socket, so these would pile up. */
static void release_locks(const struct intake *intake)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_CLOSE const int fd = intake->lock_fd;
    struct stat held;
    if (fstat(fd, &held) < 0 || held.st_nlink == 0)
        return;
    unlink(arena_printf(&arena, "%s" ENDPOINT_START_SUFFIX, intake->socket_path));
    unlink(arena_printf(&arena, "%s" LOCK_SUFFIX, intake->socket_path));
}

static int listen_on_own_socket(struct intake *intake)
{
    AUTO_ARENA struct arena arena = {0};
    intake->lock_fd = take_lock(arena_printf(&arena, "%s" LOCK_SUFFIX, intake->socket_path));
    if (intake->lock_fd < 0)
        return intake->lock_fd;
    if (socket_inode(intake) != 0)
        unlink(intake->socket_path);
    if ((intake->fd = endpoint_bind(intake->socket_path)) < 0)
        return intake->fd;
    intake->socket_inode = socket_inode(intake);
    return listen(intake->fd, BACKLOG) < 0 ? -errno : 0;
}

int intake_start(struct server *server)
{
    struct intake *intake = &server->intake;
    intake->fd = ENDPOINT_SERVICE_FD;
    int r = intake->kind == INTAKE_OWN_SOCKET ? listen_on_own_socket(intake) : 0;
    if (r < 0 || (r = uv_poll_init(server->loop, &intake->poll, intake->fd)) < 0)
        return r;
    intake->poll.data = server;
    intake_resume(intake);
    return 0;
}

void intake_resume(struct intake *intake)
{
    const uv_handle_t *poll = (const uv_handle_t *)&intake->poll;
    if (!intake->has_ended && !uv_is_active(poll) && !uv_is_closing(poll))
        uv_poll_start(&intake->poll, UV_READABLE, on_waiting);
}

bool intake_is_displaced(const struct intake *intake)
{
    return intake->kind == INTAKE_OWN_SOCKET && socket_inode(intake) != intake->socket_inode;
}

void intake_stop(struct intake *intake)
{
    if (intake->kind == INTAKE_OWN_SOCKET && !intake_is_displaced(intake))
        unlink(intake->socket_path);
    uv_close((uv_handle_t *)&intake->poll, NULL);
    close(intake->fd);
    if (intake->kind == INTAKE_OWN_SOCKET)
        release_locks(intake);
}
