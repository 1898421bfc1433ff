#include "backends/discover.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/files.h"

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static void add_prefix(struct arena *arena, string_list *folders, const char *prefix)
{
    if (!prefix || !*prefix)
        return;
    PUSH(arena, *folders, arena_printf(arena, "%s/lib64", prefix));
    PUSH(arena, *folders, arena_printf(arena, "%s/lib", prefix));
}

const char *discover_file(struct arena *arena, const string_list *folders, const char *const *names)
{
    FOR_EACH(folder, *folders) {
        for (const char *const *name = names; *name; name++) {
            const char *path = arena_printf(arena, "%s/%s", *folder, *name);
            if (is_file(path))
                return path;
        }
    }
    return NULL;
}

static void *ask_loader(const char *const *names)
{
    /* The loader's own reads are not recorded, so this stands in for them. */
    AUTO_CLOSE const int cache = open("/etc/ld.so.cache", O_RDONLY | O_CLOEXEC);
    void *handle = NULL;
    for (; *names && !handle; names++)
        handle = dlopen(*names, RTLD_NOW);
    return handle;
}

const char *discover_library(struct arena *arena, const struct library_search *search,
                             void **ret_handle)
{
    string_list folders = {0};
    struct text places = {.arena = arena};
    for (const char *const *variable = search->prefix_variables; *variable; variable++) {
        add_prefix(arena, &folders, getenv(*variable));
        text_printf(&places, "$%s, ", *variable);
    }
    const char *library_path = getenv("LD_LIBRARY_PATH");
    string_split(arena, library_path ? library_path : "", ":", &folders);
    const char *path = getenv(search->setting);
    if (!path)
        path = discover_file(arena, &folders, search->file_names);
    if (!path && (*ret_handle = ask_loader(search->file_names)))
        return NULL;

    text_puts(&places, "the library path");
    folders.count = 0;
    for (const char *const *prefix = search->usual_prefixes; *prefix; prefix++) {
        add_prefix(arena, &folders, *prefix);
        text_printf(&places, ", %s", *prefix);
    }
    if (!path && !(path = discover_file(arena, &folders, search->file_names)))
        return arena_printf(arena, "cannot find %s in %s; install it, or set %s to the library",
                            search->title, places.data, search->setting);
    *ret_handle = dlopen(path, RTLD_NOW);
    return *ret_handle ? NULL : arena_printf(arena, "cannot load %s: %s", search->title, dlerror());
}

const char *discover_path(void *library)
{
    const struct link_map *loaded;
    return dlinfo(library, RTLD_DI_LINKMAP, &loaded) == 0 ? loaded->l_name : "";
}

void *discover_companion(struct arena *arena, void *neighbour, const char *const *file_names)
{
    /* The preload names the one that its process would load. */
    if (getenv("ACCD_COMPANION"))
        return dlopen(getenv("ACCD_COMPANION"), RTLD_NOW);
    const char *resolved = path_resolved(arena, discover_path(neighbour));
    string_list folders = {0};
    if (resolved) {
        PUSH(arena, folders, path_folder(arena, discover_path(neighbour)));
        PUSH(arena, folders, path_folder(arena, resolved));
    }
    const char *path = discover_file(arena, &folders, file_names);
    return path ? dlopen(path, RTLD_NOW) : ask_loader(file_names);
}

const char *discover_program(struct arena *arena, const char *name)
{
    if (strchr(name, '/'))
        return is_file(name) ? name : NULL;
    string_list folders = {0};
    string_split(arena, getenv("PATH"), ":", &folders);
    FOR_EACH(folder, folders) {
        const char *path = arena_printf(arena, "%s/%s", *folder, name);
        if (is_file(path) && access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}
