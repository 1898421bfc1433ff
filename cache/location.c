#include "cache/location.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "base/files.h"
#include "base/settings.h"

int location_prepare(const char *folder)
{
    const int r = folder_create_private(folder);
    if (r < 0)
        return r;
    AUTO_CLOSE const int fd = open(folder, O_PATH | O_CLOEXEC);
    if (fd >= 0 && fd_is_on_network(fd))
        return -EREMOTE;
    return access(folder, W_OK) < 0 ? -errno : 0;
}

int location_choose(struct arena *arena, const struct settings *settings, const char **ret_folder)
{
    const char *wanted = settings->cache_dir;
    /* Once the system service has made the user a folder, all their daemons share it. */
    if (!wanted && settings->suits_system &&
        access(*ret_folder = settings_system_cache_folder(arena, settings, geteuid()), W_OK) == 0 &&
        location_prepare(*ret_folder) == 0)
        return 0;
    const char *caches = settings_xdg_folder(arena, "XDG_CACHE_HOME", ".cache");
    int r = -ENOENT;
    if (wanted || caches)
        r = location_prepare(*ret_folder =
                                 wanted ? wanted : arena_printf(arena, "%s/accd", caches));
    if (wanted && r != -EREMOTE)
        return r;

    static const char *const local_roots[] = {"/var/tmp", "/tmp", "/dev/shm"};
    /* Two folders that the user keeps apart stay apart. */
    const uint64_t name = fnv_add_string(FNV_START, wanted);
    for (size_t i = 0; i < COUNT_OF(local_roots) && r < 0; i++) {
        *ret_folder = arena_printf(arena, "%s/accd-%u", local_roots[i], geteuid());
        if ((r = location_prepare(*ret_folder)) == 0)
            r = location_prepare(*ret_folder =
                                     arena_printf(arena, "%s/cache-%" PRIx64, *ret_folder, name));
    }
    return r;
}
