#include "protocol/endpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/files.h"
#include "base/install.h"
#include "base/passwords.h"
#include "protocol/frame.h"

static uint64_t inode_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

uint64_t endpoint_own_namespace(void)
{
    return inode_of("/proc/self/ns/mnt");
}

/* What else decides how a remote store is reached. Shells order variables in different ways. */
static uint64_t hash_remote_variables(void)
{
    uint64_t sum = 0;
    for (char **variable = environ; variable && *variable; variable++)
        if (starts_with_any(*variable, STRINGS("XDG_CONFIG_HOME=", "AWS_")) ||
            strcasestr(*variable, "_proxy="))
            sum += passwords_hash(FNV_START, *variable);
    return sum;
}

/* Clients share a daemon only if any of them would have started the same one. A batch job has its
 * own, since the scheduler ends it with the job and confines it to the job's cores. */
static uint64_t daemon_hash(struct arena *arena, const struct settings *settings)
{
    static const char *const variables[] = {"SLURM_JOB_ID", "PBS_JOBID",      "LSB_JOBID", "JOB_ID",
                                            "FLUX_JOB_ID",  "XDG_CACHE_HOME", "HOME"};
    uint64_t hash = fnv_add_string(settings_daemon_hash(settings),
                                   arena_printf(arena, "%" PRIu64 " %d %d " ACCD_VERSION,
                                                endpoint_own_namespace(),
                                                getpriority(PRIO_PROCESS, 0), PROTOCOL_VERSION));
    static const int resources[] = {ENDPOINT_RESOURCES};
    struct rlimit limit;
    for (size_t i = 0; i < COUNT_OF(resources); i++)
        if (getrlimit(resources[i], &limit) == 0)
            hash = fnv_add(hash, &limit.rlim_max, sizeof limit.rlim_max);
    hash = fnv_add_string(hash, install_path(arena, INSTALLED_DAEMON));
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        hash = fnv_add_string(hash, getenv(variables[i]));
    return settings->remote ? hash ^ hash_remote_variables() : hash;
}

int endpoint_path(struct arena *arena, const struct settings *settings, const char **ret_path)
{
    if (settings->socket) {
        *ret_path = settings->socket;
        return folder_create(path_folder(arena, settings->socket));
    }
    /* Batch jobs inherit XDG_RUNTIME_DIR from a login node, where alone it exists. */
    const char *runtime = secure_getenv("XDG_RUNTIME_DIR");
    const char *folder = NULL;
    int r = -ENOENT;
    if (runtime && runtime[0] == '/' && access(runtime, W_OK) == 0)
        r = folder_create_private(folder = arena_printf(arena, "%s/accd", runtime));
    /* Another user may have taken the name in one of these. */
    for (const char *const *root = STRINGS("/tmp", "/var/tmp", "/dev/shm"); *root && r < 0; root++)
        r = folder_create_private(folder = arena_printf(arena, "%s/accd-%u", *root, geteuid()));
    *ret_path = arena_printf(arena, "%s/%016" PRIx64 ".sock", folder, daemon_hash(arena, settings));
    return r;
}

static int open_at_address(const char *path, bool is_server)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    AUTO_CLOSE int folder_fd = -1;
    /* An address holds 107 bytes, which a scratch folder's path can pass. */
    if ((size_t)length >= sizeof address.sun_path) {
        const char *name = basename(path);
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%.*s", (int)(name - path), path);
        if ((folder_fd = open(folder, O_PATH | O_CLOEXEC)) < 0)
            return -errno;
        length = snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s",
                          folder_fd, name);
    }
    if ((size_t)length >= sizeof address.sun_path)
        return -ENAMETOOLONG;

    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || frame_allow_timeouts(fd) < 0)
        return -errno;
    const struct sockaddr *where = (const struct sockaddr *)&address;
    const int r = is_server ? bind(fd, where, sizeof address) : connect(fd, where, sizeof address);
    return r < 0 ? -errno : take_fd(&fd);
}

static bool is_user(int fd, uid_t user, struct ucred *ret_peer)
{
    socklen_t size = sizeof *ret_peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, ret_peer, &size) == 0 && ret_peer->uid == user;
}

static int connect_to_user(const char *path, uid_t user)
{
    AUTO_CLOSE int fd = open_at_address(path, false);
    struct ucred peer;
    return fd < 0 || is_user(fd, user, &peer) ? take_fd(&fd) : -EPERM;
}

int endpoint_connect(const char *path)
{
    return connect_to_user(path, geteuid());
}

int endpoint_connect_to_system(const char *path)
{
    return connect_to_user(path, 0);
}

int endpoint_bind(const char *path)
{
    return open_at_address(path, true);
}

static uint64_t inode_in_process(pid_t process, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", process, name);
    return inode_of(path);
}

bool endpoint_admits(int fd, uint64_t namespace)
{
    struct ucred peer;
    return is_user(fd, geteuid(), &peer) && inode_in_process(peer.pid, "ns/mnt") == namespace &&
           inode_in_process(peer.pid, "root") == inode_of("/");
}
