/* A store in a shared folder, which other users may be able to write to. A call to a network file
 * system can hang for good, so each operation has a thread of its own that nobody waits for. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <utlist.h>

#include "base/files.h"
#include "remote/layout.h"
#include "remote/transport.h"

struct folder_transport {
    struct transport transport;
    const char *root;
    uv_async_t wake_up;
    uv_mutex_t lock;
    struct task *finished;
};

struct task {
    struct folder_transport *owner;
    struct operation *operation;
    struct task *prev, *next;
};

/* Opening a folder makes NFS forget the names that it has found missing there. */
static int open_folder(const char *path)
{
    const int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

/* What is made has the permissions of the store's folder, whatever the umask. */
static int make_folder(const char *root, const char *path)
{
    struct stat status;
    const int r = folder_create(root);
    if (r < 0 || stat(root, &status) < 0)
        return r < 0 ? r : -errno;
    if (mkdir(path, 0700) < 0)
        return errno == EEXIST ? 0 : -errno;
    AUTO_CLOSE const int fd = open_folder(path);
    return fd < 0 ? fd : fchmod(fd, status.st_mode & ALLPERMS) < 0 ? -errno : 0;
}

static int get(int folder_fd, struct operation *operation)
{
    AUTO_CLOSE const int fd =
        openat(folder_fd, operation->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return errno == ELOOP || errno == EACCES || errno == ENXIO ? 0 : -errno;
    struct text content = {.arena = &operation->arena};
    const int r = S_ISREG(status.st_mode) ? fd_read_all(fd, operation->size_limit, &content) : 0;
    if (r == 0)
        operation->body = blob_of(content.data, content.length);
    return r == -EFBIG ? 0 : r;
}

/* No fsync: an object that a crash has cut short fails its check like any other. */
static int put(int folder_fd, struct operation *operation)
{
    uint64_t number;
    struct stat folder;
    if (getentropy(&number, sizeof number) < 0 || fstat(folder_fd, &folder) < 0)
        return -errno;
    const char *draft = arena_printf(&operation->arena, "%s" LAYOUT_DRAFT_SUFFIX "%" PRIx64,
                                     operation->name, number);
    const int fd = openat(folder_fd, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return -errno;
    fchmod(fd, S_IWUSR | (folder.st_mode & (S_IRUSR | S_IRGRP | S_IROTH)));
    int r = fd_write_all(fd, operation->body.data, operation->body.len);
    if ((close(fd) < 0 && r == 0) ||
        (r == 0 && renameat(folder_fd, draft, folder_fd, operation->name) < 0))
        r = -errno;
    if (r < 0)
        unlinkat(folder_fd, draft, 0);
    return r;
}

static int perform(const char *root, struct operation *operation)
{
    const enum action action = operation->action;
    const char *path = arena_printf(&operation->arena, "%s/%s", root, operation->folder);
    AUTO_CLOSE int fd = open_folder(path);
    if (fd == -ENOENT && (action == ACTION_PUT || action == ACTION_CLAIM) &&
        (fd = make_folder(root, path)) == 0)
        fd = open_folder(path);
    if (fd < 0)
        return fd;
    if (action == ACTION_GET)
        return get(fd, operation);
    if (action == ACTION_PUT)
        return put(fd, operation);
    const int r = action == ACTION_CLAIM
                      ? mkdirat(fd, operation->name, 0755)
                      : unlinkat(fd, operation->name, action == ACTION_UNCLAIM ? AT_REMOVEDIR : 0);
    return r < 0 ? -errno : 0;
}

static void conclude(struct task *task, int error)
{
    struct operation *operation = task->operation;
    const bool is_gone = error == ENOENT || error == ESTALE || error == EBUSY;
    const bool is_refused = error == EACCES || error == EPERM || error == EROFS;
    const bool is_no = operation->action == ACTION_CLAIM
                           ? error == EEXIST
                           : operation->action != ACTION_PUT && is_gone;
    operation->answer = error == 0   ? ANSWER_YES
                        : is_no      ? ANSWER_NO
                        : is_refused ? ANSWER_REFUSED
                                     : ANSWER_FAILED;
    operation->problem = strerror(error);
    if (is_refused)
        operation->remedy = "Check the folder's permissions, or mark the store read-only.";
    if (error == ENOSPC || error == EDQUOT)
        operation->remedy = "Make room, for instance with 'accdctl remote prune'.";

    struct folder_transport *owner = task->owner;
    uv_mutex_lock(&owner->lock);
    DL_APPEND(owner->finished, task);
    uv_mutex_unlock(&owner->lock);
    uv_async_send(&owner->wake_up);
}

static void *run_task(void *data)
{
    struct task *task = data;
    conclude(task, -perform(task->owner->root, task->operation));
    return NULL;
}

static void on_woken(uv_async_t *wake_up)
{
    struct folder_transport *owner = CONTAINER_OF(wake_up, struct folder_transport, wake_up);
    uv_mutex_lock(&owner->lock);
    struct task *finished = owner->finished;
    owner->finished = NULL;
    uv_mutex_unlock(&owner->lock);
    struct task *task;
    struct task *next;
    DL_FOREACH_SAFE(finished, task, next)
        task->operation->on_answer(task->operation);
}

static void start(struct transport *transport, struct operation *operation)
{
    struct task *task = ARENA_NEW(&operation->arena, struct task, 1);
    task->owner = CONTAINER_OF(transport, struct folder_transport, transport);
    task->operation = operation;
    pthread_t thread;
    const int error = pthread_create(&thread, NULL, run_task, task);
    if (error != 0)
        conclude(task, error);
    else
        pthread_detach(thread);
}

struct transport *folder_transport_open(uv_loop_t *loop, const struct address *address,
                                        const struct credentials *credentials)
{
    (void)credentials;
    struct folder_transport *owner = malloc(sizeof *owner);
    if (!owner)
        return NULL;
    *owner = (struct folder_transport){{start}, address->place};
    uv_mutex_init(&owner->lock);
    uv_async_init(loop, &owner->wake_up, on_woken);
    uv_unref((uv_handle_t *)&owner->wake_up);
    return &owner->transport;
}
