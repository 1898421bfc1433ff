#include "base/install.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/files.h"

/* The program or library that holds this code, which is in bin/ or lib/. */
static char own_file[PATH_MAX];

static void find_own_file(void)
{
    Dl_info symbol;
    struct link_map *object = NULL;
    char path[2 * PATH_MAX] = "/proc/self/exe";
    /* The loader's origin stays right after a chdir; the name may be relative. */
    if (dladdr1(own_file, &symbol, (void **)&object, RTLD_DL_LINKMAP) && object->l_name[0] &&
        dlinfo(object, RTLD_DI_ORIGIN, path) == 0) {
        char *end = stpcpy(path + strlen(path), "/");
        *stpncpy(end, basename(object->l_name), NAME_MAX) = '\0';
    }
    if (!realpath(path, own_file))
        own_file[0] = '\0';
}

const char *install_path(struct arena *arena, const char *relative)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_own_file);
    /* Never relative: that would run whatever the working folder has under this name. */
    const char *prefix = own_file[0] ? path_folder(arena, path_folder(arena, own_file)) : "/usr";
    return arena_printf(arena, "%s/%s", prefix, relative);
}
