#include "client/environment.h"

#include "base/files.h"
#include "protocol/device_link.h"
#include "protocol/opencl.h"

#define NVVM_VARIABLES "NV_NVVM_VERSION=", "NVVM_IR_VER_CHK=", "LLVM_OVERRIDE_PRODUCER="
#define CUDA_PLACES "CUDA_HOME=", "CUDA_PATH=", "CUDA_ROOT=", "CONDA_PREFIX=", "LD_LIBRARY_PATH="
#define INCLUDE_PATHS "CPATH=", "C_INCLUDE_PATH=", "CPLUS_INCLUDE_PATH="

/* Workers see only these, so a variable that is missing here can never make a hit wrong. */
static const struct {
    const char *const *search;
    const char *const *environment;
} variables[] = {
    [WIRE__BACKEND__NVRTC] = {STRINGS(CUDA_PLACES), STRINGS("NVRTC", "EDG_", NVVM_VARIABLES)},
    [WIRE__BACKEND__GCC_OFFLOAD] = {STRINGS(CUDA_PLACES),
                                    STRINGS("NVRTC", "EDG_", "NVJITLINK_", NVVM_VARIABLES)},
    [WIRE__BACKEND__HIPRTC] = {STRINGS("CONDA_PREFIX=", "LD_LIBRARY_PATH="),
                               STRINGS("HIPRTC_", "ROCM_PATH=", "HIP_PATH=", "HIP_CLANG_PATH=",
                                       "HIP_DEVICE_LIB_PATH=", "LLVM_PATH=", "LLD_",
                                       "GPU_ENABLE_WGP_MODE=", "COMPILER_PATH=",
                                       "CLANG_NO_DEFAULT_CONFIG=", "CONDA_BUILD_SYSROOT=",
                                       "SOURCE_DATE_EPOCH=", INCLUDE_PATHS)},
    [WIRE__BACKEND__HOST] = {STRINGS(NULL),
                             STRINGS("PATH=", "LD_LIBRARY_PATH=", "LIBRARY_PATH=", "LD_RUN_PATH=",
                                     "COMPILER_PATH=", "GCC_EXEC_PREFIX=", "CONDA_BUILD_SYSROOT=",
                                     "SOURCE_DATE_EPOCH=", INCLUDE_PATHS)},
    [WIRE__BACKEND__OPENCL] = {STRINGS("PATH=", "ROCM_PATH=", "HIP_DEVICE_LIB_PATH=", CUDA_PLACES),
                               STRINGS("NVJITLINK_", "SOURCE_DATE_EPOCH=", "CPATH=")},
    [WIRE__BACKEND__NVJITLINK] = {STRINGS(NULL), STRINGS("NVJITLINK_", NVVM_VARIABLES)},
    [WIRE__BACKEND__GPU_QUERY] = {STRINGS("LD_LIBRARY_PATH=", "CUDA_VISIBLE_DEVICES=",
                                          "CUDA_DEVICE_ORDER=", "ROCR_VISIBLE_DEVICES=",
                                          "HIP_VISIBLE_DEVICES="),
                                  STRINGS(NULL)},
};

/* A warm parent serves every working folder, so the places it loads from must be absolute. */
static const char *anchored(struct arena *arena, const char *variable)
{
    const char *const *with_folders =
        STRINGS("PATH=", "LD_LIBRARY_PATH=", "CUDA_HOME=", "CUDA_PATH=", "CUDA_ROOT=",
                "CONDA_PREFIX=", "ROCM_PATH=", "HIP_PATH=", "HIP_DEVICE_LIB_PATH=");
    if (!starts_with_any(variable, with_folders))
        return variable;
    const char *value = strchr(variable, '=') + 1;
    string_list folders = {0};
    string_split(arena, value, ":", &folders);
    struct text result = {.arena = arena};
    text_add(&result, variable, (size_t)(value - variable));
    FOR_EACH(folder, folders) {
        text_puts(&result, folder == folders.items ? "" : ":");
        text_puts(&result, **folder == '$' ? *folder : path_absolute(arena, *folder));
    }
    return result.data;
}

static string_list select_variables(struct arena *arena, const char *const *prefixes)
{
    bool is_initial[UINT8_MAX + 1] = {false};
    for (const char *const *prefix = prefixes; *prefix; prefix++)
        is_initial[(uint8_t) * *prefix] = true;
    string_list selected = {0};
    for (char **variable = environ; variable && *variable; variable++)
        if (is_initial[(uint8_t) * *variable] && starts_with_any(*variable, prefixes))
            PUSH(arena, selected, anchored(arena, *variable));
    /* Shells order one environment in different ways. */
    string_sort(&selected);
    return selected;
}

static void add_setting(struct arena *arena, string_list *list, const char *name, const char *value)
{
    if (value)
        PUSH(arena, *list, arena_printf(arena, "%s=%s", name, value));
}

static blob pack_toolchain(struct arena *arena, Wire__Backend backend, string_list search,
                           string_list environment)
{
    Wire__Toolchain toolchain = WIRE__TOOLCHAIN__INIT;
    toolchain.backend = backend;
    toolchain.search = (char **)search.items;
    toolchain.n_search = search.count;
    toolchain.environment = (char **)environment.items;
    toolchain.n_environment = environment.count;
    return message_pack(arena, &toolchain.base);
}

blob environment_loaded_toolchain(struct arena *arena, Wire__Backend backend, const char *library,
                                  const char *companion)
{
    static const char *const names[] = {[WIRE__BACKEND__NVRTC] = "ACCD_NVRTC",
                                        [WIRE__BACKEND__HIPRTC] = "ACCD_HIPRTC",
                                        [WIRE__BACKEND__NVJITLINK] = "ACCD_NVJITLINK"};
    /* The time zone only shows in results that are not cached. */
    string_list search = select_variables(arena, STRINGS("LD_LIBRARY_PATH=", "TZ="));
    add_setting(arena, &search, names[backend], library);
    add_setting(arena, &search, "ACCD_COMPANION", companion);
    return pack_toolchain(arena, backend, search,
                          select_variables(arena, variables[backend].environment));
}

blob environment_toolchain(struct arena *arena, const struct settings *settings,
                           Wire__Backend backend)
{
    string_list search = select_variables(arena, variables[backend].search);
    string_list environment = select_variables(arena, variables[backend].environment);
    if (backend == WIRE__BACKEND__NVRTC)
        add_setting(arena, &search, "ACCD_NVRTC", settings->nvrtc);
    if (backend == WIRE__BACKEND__HIPRTC)
        add_setting(arena, &search, "ACCD_HIPRTC", settings->hiprtc);
    if (backend == WIRE__BACKEND__HOST) {
        /* One program can behave differently under two names. */
        add_setting(arena, &environment, "ACCD_CC", settings->cc);
        add_setting(arena, &environment, "ACCD_CXX", settings->cxx);
    }
    return pack_toolchain(arena, backend, search, environment);
}

blob environment_opencl_toolchain(struct arena *arena, const struct settings *settings,
                                  const char *output)
{
    const Wire__Backend backend = WIRE__BACKEND__OPENCL;
    string_list search = select_variables(arena, variables[backend].search);
    string_list environment = select_variables(arena, variables[backend].environment);
    add_setting(arena, &search, "ACCD_NVRTC", settings->nvrtc);
    add_setting(arena, &search, "ACCD_CLANG", settings->clang);
    add_setting(arena, &environment, OPENCL_OUTPUT_VARIABLE, output);
    return pack_toolchain(arena, backend, search, environment);
}

blob environment_device_link_toolchain(struct arena *arena, const struct settings *settings,
                                       int driver_major)
{
    const Wire__Backend backend = WIRE__BACKEND__GCC_OFFLOAD;
    string_list search = select_variables(arena, variables[backend].search);
    add_setting(arena, &search, "ACCD_NVRTC", settings->nvrtc);
    add_setting(arena, &search, DEVICE_LINK_DRIVER_VARIABLE,
                driver_major > 0 ? arena_printf(arena, "%d", driver_major) : NULL);
    return pack_toolchain(arena, backend, search,
                          select_variables(arena, variables[backend].environment));
}
