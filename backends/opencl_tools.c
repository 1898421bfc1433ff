#include "backends/opencl_tools.h"

#include <stdlib.h>

#include "backends/command.h"
#include "backends/discover.h"
#include "base/files.h"

/* Distributions install several releases side by side, as clang-19 and so on. */
enum { OLDEST_MAJOR = 15, NEWEST_MAJOR = 32 };

const char *opencl_ask_clang(struct arena *arena, const char *clang, const char *arguments)
{
    struct build build = {.arena = arena};
    struct text output = {.arena = arena};
    const string_list command = command_of(arena, clang, arguments);
    if (!command_run(&build, &command, &output) || output.length == 0)
        return NULL;
    return arena_copy(arena, output.data, output.length - ends_with(output.data, "\n"));
}

static const char *newest_clang_in(struct arena *arena, const char *folder)
{
    const char *path = NULL;
    for (int major = NEWEST_MAJOR; major >= OLDEST_MAJOR && !path; major--)
        path = discover_program(arena, arena_printf(arena, "%s/clang-%d", folder, major));
    return path ? path : discover_program(arena, arena_printf(arena, "%s/clang", folder));
}

static const char *search_clang(struct arena *arena, enum vendor vendor)
{
    string_list folders = {0};
    if (vendor == VENDOR_AMD && getenv("ROCM_PATH"))
        PUSH(arena, folders, arena_printf(arena, "%s/llvm/bin", getenv("ROCM_PATH")));
    if (vendor == VENDOR_AMD)
        PUSH(arena, folders, "/opt/rocm/llvm/bin");
    string_split(arena, getenv("PATH"), ":", &folders);
    const char *path = NULL;
    for (size_t i = 0; i < folders.count && !path; i++)
        path = newest_clang_in(arena, folders.items[i]);
    return path;
}

const char *opencl_find_clang(struct arena *arena, enum vendor vendor, struct clang *ret)
{
    const char *remedy = "install one (on Debian, clang-19), or set ACCD_CLANG";
    const char *named = getenv("ACCD_CLANG");
    ret->path = named ? discover_program(arena, named) : search_clang(arena, vendor);
    if (!ret->path)
        return named ? arena_printf(arena, "cannot find '%s', which ACCD_CLANG names", named)
                     : arena_printf(arena, "OpenCL C needs Clang, and PATH has none; %s", remedy);
    ret->version = opencl_ask_clang(arena, ret->path, "-dumpversion");
    ret->resource_folder = opencl_ask_clang(arena, ret->path, "-print-resource-dir");
    if (!ret->version || !ret->resource_folder)
        return arena_printf(arena, "OpenCL C needs Clang, and %s does not answer as one; %s",
                            ret->path, remedy);
    ret->major = (int)strtol(ret->version, NULL, 10);
    return ret->major >= OLDEST_MAJOR
               ? NULL
               : arena_printf(arena, "OpenCL C needs Clang %d or later, and %s is %s; %s",
                              OLDEST_MAJOR, ret->path, ret->version, remedy);
}

/* Bitcode is of no use to an older Clang than made it, so Clang's own prefixes come first. */
static string_list prefixes_for(struct arena *arena, const struct clang *clang)
{
    string_list prefixes = {0};
    PUSH(arena, prefixes, clang->resource_folder);
    const char *prefix =
        path_folder(arena, path_folder(arena, path_folder(arena, clang->resource_folder)));
    PUSH(arena, prefixes, prefix);
    /* As in /opt/rocm/lib/llvm. */
    while (starts_with(basename(prefix), "llvm") || equals(basename(prefix), "lib"))
        prefix = path_folder(arena, prefix);
    PUSH(arena, prefixes, prefix);
    if (getenv("CONDA_PREFIX"))
        PUSH(arena, prefixes, getenv("CONDA_PREFIX"));
    PUSH(arena, prefixes, "/usr");
    return prefixes;
}

static void add_folders(struct arena *arena, string_list *folders, const string_list *prefixes,
                        const char *const *below)
{
    FOR_EACH(prefix, *prefixes)
        for (const char *const *each = below; *each; each++)
            PUSH(arena, *folders, arena_printf(arena, "%s/%s", *prefix, *each));
}

const char *opencl_find_libclc(struct arena *arena, const struct clang *clang, const char **ret)
{
    const char *name = "nvptx64--nvidiacl.bc";
    const string_list prefixes = prefixes_for(arena, clang);
    string_list folders = {0};
    add_folders(arena, &folders, &prefixes, STRINGS("share/clc", "lib/clc", "lib64/clc"));
    *ret = discover_file(arena, &folders, STRINGS(name));
    return *ret ? NULL
                : arena_printf(arena,
                               "OpenCL C for NVIDIA needs libclc's %s, in share/clc or lib/clc "
                               "under the prefix of %s, $CONDA_PREFIX or /usr; install it (on "
                               "Debian, libclc-%d)",
                               name, clang->path, clang->major);
}

const char *opencl_find_device_libraries(struct arena *arena, const struct clang *clang,
                                         const char **ret)
{
    const char *named = getenv("HIP_DEVICE_LIB_PATH");
    string_list folders = {0};
    if (named && *named) {
        string_split(arena, named, ":", &folders);
    } else {
        string_list prefixes = prefixes_for(arena, clang);
        if (getenv("ROCM_PATH"))
            PUSH(arena, prefixes, getenv("ROCM_PATH"));
        /* A distribution may put them with the Clang that made them. */
        for (int major = clang->major; major >= OLDEST_MAJOR; major--)
            PUSH(arena, prefixes,
                 arena_printf(arena, "/usr/lib/llvm-%d/lib/clang/%d", major, major));
        add_folders(arena, &folders, &prefixes,
                    STRINGS("amdgcn/bitcode", "lib/amdgcn/bitcode", "lib64/amdgcn/bitcode"));
        PUSH(arena, folders, "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode");
    }
    const char *file = discover_file(arena, &folders, STRINGS("opencl.bc"));
    *ret = file ? path_folder(arena, file) : NULL;
    return *ret ? NULL
                : "OpenCL C for AMD needs ROCm's device libraries; install rocm-device-libs (from "
                  "Debian or conda-forge), or set HIP_DEVICE_LIB_PATH to the folder of opencl.bc";
}

const char *opencl_check_lld(struct arena *arena, const struct clang *clang)
{
    const char *name =
        opencl_ask_clang(arena, clang->path, "-target amdgcn-amd-amdhsa -print-prog-name=ld.lld");
    return name && discover_program(arena, name)
               ? NULL
               : arena_printf(arena,
                              "OpenCL C for AMD needs ld.lld, beside %s or on PATH; install it "
                              "(on Debian, lld-%d)",
                              clang->path, clang->major);
}
