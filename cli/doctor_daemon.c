#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/vfs.h>

#include "base/files.h"
#include "cache/location.h"
#include "cli/doctor.h"
#include "cli/output.h"
#include "client/ask.h"
#include "protocol/endpoint.h"
#include "protocol/worker_start.h"

/* Less than this is too little for one large compile. */
#define SCANT_SPACE (UINT64_C(256) << 20)

#define NEW_FOLDER "Set ACCD_CACHE_DIR to a folder on a local disk that only you can write."

/* The type of the latest mount above a path. */
static const char *file_system_of(struct arena *arena, const char *path)
{
    const char *inside = arena_printf(arena, "%s/", path_resolved(arena, path) ?: path);
    const char *type = "an unknown file system";
    FILE *mounts = setmntent("/proc/self/mounts", "r");
    size_t longest = 0;
    for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
        const size_t length = equals(mount->mnt_dir, "/") ? 0 : strlen(mount->mnt_dir);
        if (length >= longest && strncmp(inside, mount->mnt_dir, length) == 0 &&
            inside[length] == '/') {
            longest = length;
            type = arena_strdup(arena, mount->mnt_type);
        }
    }
    if (mounts)
        endmntent(mounts);
    return type;
}

struct disk {
    uint64_t free_bytes;
    bool is_memory;
    const char *summary;
};

static struct disk disk_of(struct arena *arena, const char *folder)
{
    struct statfs status = {0};
    statfs(folder, &status);
    const uint64_t free_bytes = status.f_bavail * (uint64_t)status.f_bsize;
    return (struct disk){free_bytes, status.f_type == TMPFS_MAGIC,
                         arena_printf(arena, "%s, on %s with %s free", folder,
                                      file_system_of(arena, folder), size_text(arena, free_bytes))};
}

static void explain_stand_in(struct examination *examination, const char *folder)
{
    struct arena *arena = examination->arena;
    const struct settings *settings = examination->call.settings;
    const char *caches = settings_xdg_folder(arena, "XDG_CACHE_HOME", ".cache");
    const char *wanted = settings->cache_dir ? settings->cache_dir
                         : caches            ? arena_printf(arena, "%s/accd", caches)
                                             : folder;
    if (equals(folder, wanted) ||
        equals(folder, settings_system_cache_folder(arena, settings, geteuid())))
        return;
    AUTO_CLOSE const int fd = open(wanted, O_PATH | O_CLOEXEC);
    if (fd >= 0 && fd_is_on_network(fd))
        doctor_note(examination, "cache", settings->cache_dir ? VERDICT_WARNING : VERDICT_OK,
                    settings->cache_dir ? "Set ACCD_CACHE_DIR to a folder on a local disk. To "
                                          "share compiles between nodes, set ACCD_REMOTE."
                                        : "",
                    "%s is passed over, since SQLite is not safe on %s", wanted,
                    file_system_of(arena, wanted));
    else
        doctor_note(examination, "cache", VERDICT_WARNING, NEW_FOLDER,
                    "%s is passed over, since it is unusable or not yours alone", wanted);
}

static void check_cache(struct examination *examination, const Wire__Reply *stats)
{
    struct arena *arena = examination->arena;
    const uint64_t used = ask_counter(stats, "bytes");
    const uint64_t cap = ask_counter(stats, "max_bytes");
    if (starts_with(stats->note, "cannot use the cache")) {
        doctor_note(examination, "cache", VERDICT_FAILED, NEW_FOLDER, "%s", stats->note);
        return;
    }
    if (*stats->note)
        doctor_note(examination, "log", VERDICT_WARNING,
                    "Set ACCD_LOG to a file that you can write, in a folder that exists.", "%s",
                    stats->note);
    const struct disk disk = disk_of(arena, stats->cache_folder);
    const uint64_t wanted = cap == 0 ? SCANT_SPACE : cap > used ? cap - used : 0;
    const char *remedy =
        disk.free_bytes < wanted
            ? "The disk would fill before the cache does. Free some space, or lower ACCD_MAX_SIZE."
        : disk.is_memory ? "The cache takes memory there, and ends with a restart. " NEW_FOLDER
                         : "";
    doctor_note(examination, "cache", *remedy ? VERDICT_WARNING : VERDICT_OK, remedy,
                "%s; holds %s of %s", disk.summary, size_text(arena, used),
                cap ? size_text(arena, cap) : "any size");
}

static void check_temporary_folder(struct examination *examination)
{
    struct arena *arena = examination->arena;
    const char *folder = worker_start_message(arena, blob_of(NULL, 0)).temporary_folder;
    const char *remedy = "Set TMPDIR to a local folder with a few GiB free.";
    AUTO_CLOSE const int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (fd < 0 && errno != EOPNOTSUPP) {
        doctor_note(examination, "temporary", VERDICT_FAILED, remedy, "cannot write in %s: %s",
                    folder, strerror(errno));
        return;
    }
    const struct disk disk = disk_of(arena, folder);
    const bool loses_headers = fd < 0 && examination->call.settings->precompiled_size > 0;
    const bool is_fine = !loses_headers && disk.free_bytes >= SCANT_SPACE;
    doctor_note(examination, "temporary", is_fine ? VERDICT_OK : VERDICT_WARNING,
                is_fine ? "" : remedy, "%s%s", disk.summary,
                loses_headers ? "; without O_TMPFILE, no header is precompiled" : "");
}

static void check_running_daemon(struct examination *examination, const Wire__Reply *stats)
{
    struct arena *arena = examination->arena;
    const struct settings *settings = examination->call.settings;
    const char *socket = settings->system_socket;
    const char *folder = stats->cache_folder;
    if (!stats->is_system_service) {
        endpoint_path(arena, settings, &socket);
        location_choose(arena, settings, &folder);
    }
    const bool has_other_folder = !equals(folder, stats->cache_folder);
    if (has_other_folder || ask_counter(stats, "max_bytes") != settings->max_size)
        doctor_note(examination, "daemon", VERDICT_WARNING,
                    stats->is_system_service
                        ? "Have the administrator run 'systemctl reload accd'."
                        : "Stop it with SIGTERM, or unset ACCD_SOCKET to get a daemon for your "
                          "settings.",
                    "the one at %s was started with another %s than yours", socket,
                    has_other_folder ? "cache_dir" : "max_size");
    else
        doctor_note(examination, "daemon", VERDICT_OK, "", "%s, at %s",
                    stats->is_system_service ? "the system service" : "your own", socket);
    if (!stats->is_system_service && !settings->socket &&
        access(settings->system_socket, F_OK) == 0)
        doctor_note(examination, "service", VERDICT_ABSENT,
                    settings->suits_system
                        ? "It serves neither root nor containers. See 'journalctl -t accd'."
                        : "To use it, drop your own daemon settings; 'accdctl config' shows them.",
                    "the system service at %s does not serve you", settings->system_socket);
    check_cache(examination, stats);
    if (!has_other_folder)
        explain_stand_in(examination, folder);
}

void doctor_check_daemon(struct examination *examination)
{
    struct call *call = &examination->call;
    Wire__Request request = WIRE__REQUEST__INIT;
    request.kind = WIRE__REQUEST__KIND__STATS;
    Wire__Reply *stats = NULL;
    const char *problem;
    if (examination->has_bad_settings) {
        doctor_note(examination, "daemon", VERDICT_ABSENT, "Correct the settings first.",
                    "not tried");
    } else if (call->settings->disable) {
        doctor_note(examination, "daemon", VERDICT_WARNING,
                    "Unset ACCD_DISABLE, or 'disable' in accd.conf.",
                    "switched off, so nothing is cached");
    } else if ((problem = ask_daemon(call, &request, &stats))) {
        doctor_note(examination, "daemon", VERDICT_FAILED,
                    "If a daemon is running, kill it. If none starts, run 'accd' to see why.", "%s",
                    problem);
    } else {
        examination->has_daemon = true;
        check_running_daemon(examination, stats);
    }
    check_temporary_folder(examination);
}
