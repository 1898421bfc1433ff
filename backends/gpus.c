#include "backends/gpus.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/files.h"

enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76, AMD_NODE_LIMIT = 1024 };

static void list_nvidia(struct text *list)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    int (*init)(unsigned) = driver ? dlsym(driver, "cuInit") : NULL;
    if (!init || init(0) != 0)
        return;
    int (*get_count)(int *) = dlsym(driver, "cuDeviceGetCount");
    int (*get_device)(int *, int) = dlsym(driver, "cuDeviceGet");
    int (*get_attribute)(int *, int, int) = dlsym(driver, "cuDeviceGetAttribute");
    int count = 0;
    if (!get_count || !get_device || !get_attribute || get_count(&count) != 0)
        return;
    for (int i = 0, device, major, minor; i < count; i++)
        if (get_device(&device, i) == 0 && get_attribute(&major, CAPABILITY_MAJOR, device) == 0 &&
            get_attribute(&minor, CAPABILITY_MINOR, device) == 0)
            text_printf(list, "sm_%d%d ", major, minor);
}

/* Applies a list of device numbers. One with UUIDs cannot be followed, and leaves all visible. */
static void keep_visible(struct arena *arena, string_list *gpus, const char *variable)
{
    const char *value = getenv(variable);
    if (!value || value[strspn(value, "0123456789,- ")])
        return;
    string_list numbers = {0};
    string_list visible = {0};
    string_split(arena, value, ", ", &numbers);
    FOR_EACH(number, numbers) {
        const unsigned long index = strtoul(*number, NULL, 10);
        if (index >= gpus->count)
            break;
        PUSH(arena, visible, gpus->items[index]);
    }
    *gpus = visible;
}

static void list_amd(struct text *list)
{
    static const char key[] = "gfx_target_version ";
    struct arena *arena = list->arena;
    string_list gpus = {0};
    for (unsigned node = 0; node < AMD_NODE_LIMIT; node++) {
        const char *folder = arena_printf(arena, "/sys/class/kfd/kfd/topology/nodes/%u", node);
        if (access(folder, F_OK) < 0)
            break;
        /* The kernel refuses to describe a GPU that the job's cgroup denies. Processors have 0. */
        struct text properties = {.arena = arena};
        file_read(arena_printf(arena, "%s/properties", folder), SIZE_MAX, &properties);
        const char *line = strstr(text_string(&properties), key);
        const unsigned long version = line ? strtoul(line + strlen(key), NULL, 10) : 0;
        if (version > 0)
            PUSH(arena, gpus,
                 arena_printf(arena, "gfx%lu%lx%lx", version / 10000, version / 100 % 100,
                              version % 100));
    }
    keep_visible(arena, &gpus, "ROCR_VISIBLE_DEVICES");
    keep_visible(arena, &gpus, "HIP_VISIBLE_DEVICES");
    FOR_EACH(gpu, gpus)
        text_printf(list, "%s ", *gpu);
}

const char *gpus_list(struct arena *arena)
{
    struct text list = {.arena = arena};
    list_nvidia(&list);
    list_amd(&list);
    return text_string(&list);
}
