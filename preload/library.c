#include "preload/library.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "preload/objects.h"

static struct library *_Atomic libraries;

struct meaning library_meaning_of(const char *symbol)
{
    static const struct vendor_api *const apis[] = {&nvrtc_api, &hiprtc_api, &nvjitlink_api};
    /* NVRTC's names of this kind are between it and its builtins. */
    const bool is_internal = starts_with(symbol, "__nvJitLink");
    struct meaning meaning = {0};
    symbol += is_internal ? 2 : 0;
    for (size_t i = 0; i < COUNT_OF(apis) && !meaning.api; i++)
        if (*symbol == *apis[i]->prefix && starts_with(symbol, apis[i]->prefix))
            meaning.api = apis[i];
    if (!meaning.api)
        return meaning;
    /* As in __nvJitLinkCreate_12_4. */
    const char *name = symbol + strlen(meaning.api->prefix);
    const size_t length = is_internal ? strcspn(name, "_") : strlen(name);
    for (const struct vendor_function *each = meaning.api->functions; each->name; each++)
        if (word_in(each->name, name, length))
            meaning.function = each;
    meaning.is_unrelated = word_in(meaning.api->unrelated, name, length);
    return meaning;
}

static struct library *find_known(uintptr_t base, const struct vendor_api *api,
                                  struct library *from)
{
    while (from && !(from->base == base && from->api == api))
        from = from->next;
    return from;
}

struct library *library_at(const struct vendor_api *api, const void *function)
{
    /* Not a program with a static copy: no worker could load that. */
    struct object object;
    if (!function || !objects_find(function, &object) ||
        !starts_with_any(basename(object.name),
                         STRINGS("libnvrtc", "libnvJitLink", "libhiprtc", "libamdhip64")))
        return NULL;
    struct library *head = libraries;
    struct library *library = find_known(object.base, api, head);
    if (library)
        return library;
    void *handle = objects_open(&object);
    if (!handle || !(library = malloc(sizeof *library)))
        return NULL;
    *library =
        (struct library){api, object.base, object.first_start, handle, .obstacle = NO_OBSTACLE};
    for (size_t i = 0; api->functions[i].name; i++)
        library->functions[i] = vendor_api_find(api, handle, api->functions[i].name, objects_dlsym);
    dlerror();
    do {
        struct library *rival = find_known(object.base, api, head);
        if (rival) {
            free(library);
            return rival;
        }
        library->next = head;
    } while (!atomic_compare_exchange_weak(&libraries, &head, library));
    return library;
}

real_function *library_function(const struct library *library, enum role role)
{
    size_t i = 0;
    while (library->api->functions[i].role != role)
        i++;
    return library->functions[i];
}

/* Such a call would reach a program that nobody compiled. Of the calls without a symbol version,
 * only hiprtc's are caught. */
static bool goes_uncaught(const char *symbol, bool is_versioned, const void *api)
{
    const struct meaning meaning = library_meaning_of(symbol);
    return meaning.api == api && !meaning.is_unrelated &&
           (!meaning.function || (!is_versioned && api != &hiprtc_api));
}

enum counter library_obstacle(struct library *library)
{
    const unsigned long long generation = objects_generation();
    if (library->checked_generation != generation && objects_import(goes_uncaught, library->api))
        library->obstacle = COUNTER_bypass_unknown_function;
    library->checked_generation = generation;
    return library->obstacle;
}

/* The kernel knows the file whatever the working folder has become, and marks a deleted one. */
static bool find_mapped_file(uintptr_t start, uintptr_t end, char ret[PATH_MAX])
{
    char link[64];
    snprintf(link, sizeof link, "/proc/self/map_files/%" PRIxPTR "-%" PRIxPTR, start, end);
    const ssize_t length = readlink(link, ret, PATH_MAX - 1);
    ret[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* The name by which it was opened, if that still leads to the mapped file. Others are found from
 * there, and conda's links lead to another folder. */
static bool find_path(const struct object *object, char ret[PATH_MAX])
{
    char mapped[PATH_MAX];
    char named[PATH_MAX];
    const bool is_named = *object->name == '/' && realpath(object->name, named);
    if (!find_mapped_file(object->first_start, object->first_end, mapped) && !is_named)
        return false;
    const bool is_same = is_named && (!*mapped || equals(named, mapped));
    snprintf(ret, PATH_MAX, "%s", is_same ? object->name : mapped);
    return true;
}

static bool find_loaded_companion(const char *name, char ret[PATH_MAX])
{
    void *handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    const struct link_map *map = NULL;
    struct object object;
    const bool is_found = handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 &&
                          objects_find(map->l_ld, &object) && find_path(&object, ret);
    if (handle)
        dlclose(handle);
    return is_found;
}

/* Follows the loader's search as far as its cache, which the worker can ask for itself. */
static bool find_unloaded_companion(void *handle, const char *name, char ret[PATH_MAX])
{
    Dl_serinfo size;
    Dl_serinfo *folders =
        dlinfo(handle, RTLD_DI_SERINFOSIZE, &size) == 0 ? malloc(size.dls_size) : NULL;
    bool is_found = false;
    if (folders) {
        *folders = size;
        if (dlinfo(handle, RTLD_DI_SERINFO, folders) < 0)
            folders->dls_cnt = 0;
    }
    for (unsigned i = 0; folders && i < folders->dls_cnt && !is_found; i++) {
        const char *folder = folders->dls_serpath[i].dls_name;
        char path[PATH_MAX];
        is_found = snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX &&
                   access(path, R_OK) == 0 &&
                   (*folder == '/' ? strncpy(ret, path, PATH_MAX) : realpath(path, ret));
    }
    free(folders);
    return is_found;
}

static void find_companion(const struct library *library, struct library_files *files)
{
    char builtins[64];
    const char *const *names = COMGR_FILE_NAMES;
    const char *const *builtins_alone = STRINGS(builtins);
    int (*get_version)(int *, int *) = objects_dlsym(library->handle, "nvrtcVersion");
    int major = 0;
    int minor = 0;
    if (library->api == &nvrtc_api && get_version && get_version(&major, &minor) == 0) {
        snprintf(builtins, sizeof builtins, "libnvrtc-builtins%s.so.%d.%d",
                 strstr(basename(files->path), ".alt.") ? ".alt" : "", major, minor);
        names = builtins_alone;
    }
    bool is_found = library->api == &nvjitlink_api;
    for (const char *const *name = names; *name && !is_found; name++)
        is_found = find_loaded_companion(*name, files->companion);
    for (const char *const *name = names; *name && !is_found; name++)
        is_found = find_unloaded_companion(library->handle, *name, files->companion);
    if (!is_found)
        files->companion[0] = '\0';
    dlerror();
}

const struct library_files *library_files(struct library *library)
{
    struct library_files *files = library->files;
    struct stat status;
    if (!files) {
        struct object object;
        struct library_files *found = calloc(1, sizeof *found);
        if (!found || !objects_find(as_pointer(library->first_start), &object) ||
            !find_path(&object, found->path) || stat(found->path, &status) < 0) {
            free(found);
            return NULL;
        }
        found->stamp = stamp_of(&status);
        find_companion(library, found);
        if (atomic_compare_exchange_strong(&library->files, &files, found))
            return found;
        free(found);
    }
    if (stat(files->path, &status) < 0)
        return NULL;
    /* A new hard link changes only the ctime. */
    Wire__Stamp now = stamp_of(&status);
    now.ctime_ns = files->stamp.ctime_ns;
    return stamp_equals(&now, &files->stamp) ? files : NULL;
}
