#include "preload/gomp_hook.h"

#include <dlfcn.h>

#include "base/util.h"
#include "preload/gomp_link.h"
#include "preload/objects.h"

void *gomp_hook_dlsym(void *handle, const char *name)
{
    if (equals(name, GOMP_FIRST_SYMBOL))
        gomp_hook_install();
    void *real = objects_dlsym(handle, name);
    void *ours = real ? gomp_link_function(name) : NULL;
    return ours ? ours : real;
}

/* Some builds of the plug-in are linked to the driver. */
static void *replace_import(const char *name)
{
    return equals(name, "dlsym") ? (void *)gomp_hook_dlsym : gomp_link_function(name);
}

void gomp_hook_install(void)
{
    objects_replace_imports("libgomp", replace_import);
    /* The plug-in may have looked its functions up before this library came. */
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    for (const char *const *name = gomp_link_names; driver && *name; name++)
        objects_replace_pointers("libgomp-plugin-nvptx", objects_dlsym(driver, *name),
                                 gomp_link_function(*name));
    if (driver)
        dlclose(driver);
    dlerror();
}
