/* NVRTC: cubin, PTX and LTO IR. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "backends/discover.h"
#include "backends/nvjitlink.h"
#include "backends/nvrtc_text.h"
#include "backends/options.h"
#include "backends/precompiled.h"
#include "backends/program_folder.h"
#include "backends/recorder.h"
#include "backends/rtc.h"
#include "backends/squares.h"
#include "base/files.h"
#include "protocol/device_link.h"

enum { OLDEST_MAJOR = 12, NEWEST_MAJOR = 15 };

static struct rtc nvrtc = {.api = &nvrtc_api};

static const char *load(struct arena *arena, const char **ret_description)
{
    /* A driver loads nothing from a toolkit of a later major version. */
    const char *driver = getenv(DEVICE_LINK_DRIVER_VARIABLE);
    const long newest = driver ? strtol(driver, NULL, 10) : NEWEST_MAJOR;
    /* Not libnvrtc.so, which in a toolkit's stubs folder is a stub. */
    string_list names = {0};
    for (long major = newest; major >= OLDEST_MAJOR || names.count == 0; major--)
        PUSH(arena, names, arena_printf(arena, "libnvrtc.so.%ld", major));
    const struct library_search search = {
        driver ? arena_printf(arena, "NVRTC for a CUDA %ld driver", newest) : "NVRTC", "ACCD_NVRTC",
        STRINGS("CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CONDA_PREFIX"),
        STRINGS("/usr/local/cuda", "/opt/cuda"), names.items};
    const char *problem = discover_library(arena, &search, &nvrtc.library);
    if (problem || (problem = rtc_attach(arena, &nvrtc)))
        return problem;
    if (driver && nvrtc.major > newest)
        return arena_printf(arena, "NVRTC %d is too new for this CUDA %ld driver", nvrtc.major,
                            newest);
    /* NVRTC asks the loader for this by name, and a toolkit need not be on the library path. */
    discover_companion(
        arena, nvrtc.library,
        STRINGS(arena_printf(arena, "libnvrtc-builtins.so.%d.%d", nvrtc.major, nvrtc.minor)));

    *ret_description = arena_printf(arena, "NVRTC %d.%d", nvrtc.major, nvrtc.minor);
    return NULL;
}

static const char *prepare_probe(struct build *build, struct text *identity)
{
    (void)identity;
    int (*get_count)(int *) = dlsym(nvrtc.library, "nvrtcGetNumSupportedArchs");
    int (*get_all)(int *) = dlsym(nvrtc.library, "nvrtcGetSupportedArchs");
    int count = 0;
    if (!get_count || !get_all || get_count(&count) != RTC_SUCCESS || count <= 0)
        return "sm_80";
    int *supported = ARENA_NEW(build->arena, int, (size_t)count);
    get_all(supported);
    return arena_printf(build->arena, "sm_%d", supported[count / 2]);
}

/* Otherwise NVRTC loads the driver for a cache of its own. The output is the same. */
static void switch_off_own_cache(const struct build *build, string_list *options)
{
    if ((nvrtc.major > 12 || (nvrtc.major == 12 && nvrtc.minor >= 9)) &&
        !options_have(&build->options, STRINGS("--no-cache", "-no-cache")))
        options_prepend(build->arena, options, "--no-cache");
}

static string_list common_options(const struct build *build, bool is_c, bool needs_machine_code)
{
    struct arena *arena = build->arena;
    string_list options = {0};
    PUSH(arena, options,
         arena_printf(arena, "-arch=%s%s", needs_machine_code ? "sm_" : "compute_",
                      build->target.arch + strlen("sm_")));
    if (!options_have(&build->options, STRINGS("-default-device", "--device-as-default")))
        PUSH(arena, options, "-default-device");
    switch_off_own_cache(build, &options);
    const size_t own = options.count;
    /* NVRTC always optimises, and rejects the -O that one command line for all targets has. */
    options_append(arena, &options, &build->options, false);
    size_t kept = own;
    for (size_t i = own; i < options.count; i++)
        if (!is_one_of(options.items[i], "-O -O2 -O3"))
            options.items[kept++] = options.items[i];
    options.count = kept;
    if (is_c && !options_have(&options, STRINGS("-std=", "--std=")))
        PUSH(arena, options, "-std=c++20"); /* for designated initialisers */
    if (is_c)
        PUSH(arena, options, "--diag-suppress=2361,2464"); /* narrowing; char * from a literal */
    return options;
}

static const char *read_back(struct build *build, int fd)
{
    struct text content = {.arena = build->arena};
    if (fd_read_from_start(fd, &content) < 0)
        build->trouble = "cannot read the preprocessor's output";
    return text_string(&content);
}

/* The front end's own -E is not documented. It writes to standard output, and NVRTC then reports a
 * failure even when all went well. Returns NULL on a real one. */
static char *run_preprocessor(struct build *build, struct rtc_run *run)
{
    AUTO_CLOSE const int text_fd = memfd_create("preprocessed", MFD_CLOEXEC);
    AUTO_CLOSE const int own_output = dup(STDOUT_FILENO);
    run->log = "";
    if (text_fd < 0 || own_output < 0 || dup2(text_fd, STDOUT_FILENO) < 0) {
        build->trouble =
            arena_printf(build->arena, "cannot capture the preprocessor: %s", strerror(errno));
        return NULL;
    }
    PUSH(build->arena, run->options, "-Xcudafe=-E");
    rtc_run(&nvrtc, build, run);
    fflush(NULL);
    dup2(own_output, STDOUT_FILENO);
    char *text = (char *)read_back(build, text_fd);
    return run->status == RTC_COMPILATION && !nvrtc_text_has_errors(run->log) &&
                   nvrtc_text_cut_end(text)
               ? text
               : NULL;
}

static char *run_preprocessor_with_history(struct build *build, struct rtc_run *run,
                                           const char **ret_history)
{
    AUTO_CLOSE const int listing_fd = memfd_create("listing", MFD_CLOEXEC);
    PUSH(build->arena, run->options,
         arena_printf(build->arena, "-Xcudafe=--list=/proc/self/fd/%d", listing_fd));
    char *text = run_preprocessor(build, run);
    *ret_history = nvrtc_text_history(build->arena, read_back(build, listing_fd));
    return text;
}

static bool preprocess(struct build *build, const struct source *source, struct preprocessed *ret)
{
    struct arena *arena = build->arena;

    struct rtc_run run = {source->name, nvrtc_text_escape(arena, rtc_source_text(arena, source)),
                          common_options(build, source->is_c, true)};
    options_append(arena, &run.options, &build->preprocessor_options, false);
    accd_recorder_skip_byte_order_marks(true);
    char *text = run_preprocessor_with_history(build, &run, &ret->history);
    accd_recorder_skip_byte_order_marks(false);
    nvrtc_text_add_log(&build->log, run.log);
    if (!text)
        return false;
    rtc_split_vendor_header(arena, text, NVRTC_HEADER_NAME, ret);

    return !build->trouble;
}

static bool compile_one(struct build *build, const struct lower_source *source, Wire__Format format,
                        blob *ret)
{
    static const char *const outputs[] = {[WIRE__FORMAT__MODULE] = "CUBIN",
                                          [WIRE__FORMAT__PTX] = "PTX",
                                          [WIRE__FORMAT__LTO_IR] = "LTOIR"};
    struct rtc_run run = {source->name, nvrtc_text_escape(build->arena, source->lowered),
                          common_options(build, source->is_c, format != WIRE__FORMAT__PTX),
                          outputs[format]};
    squares_add_for_nvrtc(build, &run);
    if (format == WIRE__FORMAT__LTO_IR &&
        !options_have(&run.options, STRINGS("-dlto", "--dlink-time-opt")))
        PUSH(build->arena, run.options, "-dlto");
    const bool succeeded = rtc_run(&nvrtc, build, &run);
    nvrtc_text_add_log(&build->log, run.log);
    *ret = run.output;
    return succeeded;
}

/* NVIDIA's tools only warn of an extern variable that nothing defines, and make one that holds
 * zero. The linker names those in use. NVRTC names unused ones too, which relocatable code leaves
 * out. */
static bool uses_undefined_variable(const struct build *build, const struct lower_source *source)
{
    const char *log = build->log.data ? build->log.data : "";
    if (strstr(log, "Unresolved extern variable") || !strstr(log, "#20044-D"))
        return strstr(log, "Unresolved extern variable");
    struct rtc_run run = {source->name, nvrtc_text_escape(build->arena, source->lowered),
                          common_options(build, source->is_c, false), "PTX"};
    PUSH(build->arena, run.options, "-rdc=true");
    struct build quiet = *build;
    const char *ptx = rtc_run(&nvrtc, &quiet, &run) ? (const char *)run.output.data : "";
    return strstr(ptx, "\n.extern .global") || strstr(ptx, "\n.extern .const");
}

static bool compile(struct build *build, const struct lower_source *sources, size_t count,
                    blob *ret)
{
    /* Link-time optimisation inlines across sources, as within one. */
    struct link_input *parts = ARENA_NEW(build->arena, struct link_input, count);
    for (size_t i = 0; i < count; i++) {
        parts[i].name = sources[i].name;
        if (!compile_one(build, &sources[i], count > 1 ? WIRE__FORMAT__LTO_IR : build->format,
                         &parts[i].data))
            return false;
    }
    *ret = parts[0].data;
    if (count > 1 && !nvjitlink_link(build, &nvrtc, parts, count, ret))
        return false;
    if (uses_undefined_variable(build, sources)) {
        text_puts(
            &build->log,
            "accd: error: an extern variable named above is used, but no source defines it\n");
        return false;
    }
    if (build->format == WIRE__FORMAT__PTX && ret->len > 0)
        ret->len = strnlen((const char *)ret->data, ret->len);
    return true;
}

static bool compile_symbols(struct build *build, const struct lower_source *source, blob *ret)
{
    return compile_one(build, source, WIRE__FORMAT__PTX, ret);
}

static struct rtc_run replay_of(const struct build *build, const Wire__Job *job, const char *name,
                                struct transcript *transcript)
{
    struct rtc_run run = rtc_replay_run(build->arena, job, name, transcript);
    switch_off_own_cache(build, &run.options);
    return run;
}

static int replay(struct build *build, const Wire__Job *job, const char *name,
                  struct transcript *ret)
{
    struct rtc_run run = replay_of(build, job, name, ret);
    precompiled_run(&nvrtc, build, &run);
    text_puts(&build->log, run.log);
    return run.status;
}

/* Reading the headers would take longer than a compile with them precompiled. They were judged
 * when that was made, and all that they can do to the rest is in their macros. */
static const char *expand(struct build *build, const Wire__Job *job, const char *name)
{
    struct arena *arena = build->arena;
    struct rtc_run run = replay_of(build, job, name, NULL);
    const Wire__Precompiled *prefix = precompiled_find(build, &run);
    const char *rest = prefix ? run.text + prefix->prefix_length : NULL;
    const char *joined = rest;
    for (const char *const *splice = STRINGS("\r", "\\\n", "?\?/\n"); rest && *splice; splice++)
        joined = string_replace(arena, joined, *splice, "");
    if (!rest || !prefix->has_macros || prefix->shows_folder || strstr(joined, "include"))
        return run_preprocessor(build, &run);
    run.text = arena_printf(arena, "%s%s", blob_string(prefix->macros), rest);
    const char *text = run_preprocessor(build, &run);
    return text && prefix->has_file_builtin ? arena_printf(arena, FILE_BUILTIN "\n%s", text) : text;
}

static bool save_state(struct build *build, struct rtc_run run, const char *path)
{
    run.text = arena_printf(build->arena, "%s#pragma nv_hdrstop\n", run.text);
    options_prepend(build->arena, &run.options, "-pch-messages=false");
    options_prepend(build->arena, &run.options,
                    arena_printf(build->arena, "--create-pch=%s", path));
    return rtc_run(&nvrtc, build, &run) && !*run.log && access(path, F_OK) == 0;
}

/* The file is an image of a heap, which NVRTC places when it first makes one. So processes can
 * share one only if the parent that they were forked from has done that. */
static bool place_heap(struct build *build)
{
    /* Address space only. The default is too small for CUB with NVRTC 13.4. */
    enum { HEAP_SIZE = 768 << 20 };
    int (*set_heap_size)(size_t) = dlsym(nvrtc.library, "nvrtcSetPCHHeapSize");
    struct rtc_run run = {"heap.cu", "#define HEAP\n"};
    switch_off_own_cache(build, &run.options);
    return set_heap_size && set_heap_size(HEAP_SIZE) == RTC_SUCCESS &&
           save_state(build, run, scratch_path(build->arena, build->scratch, "heap.pch"));
}

static bool precompile(struct build *build, const Wire__Job *job, const char *name)
{
    struct rtc_run listing = replay_of(build, job, name, NULL);
    const char *history;
    if (!save_state(build, replay_of(build, job, name, NULL), build->precompile_to) ||
        !run_preprocessor_with_history(build, &listing, &history))
        return false;
    const char *macros = macros_restore(build->arena, history);
    build->precompiled->has_macros = macros != NULL;
    if (macros)
        build->precompiled->macros = blob_of(macros, strlen(macros));
    return true;
}

static void add_precompiled(struct arena *arena, string_list *options, const char *path)
{
    options_prepend(arena, options, "-pch-messages=false");
    options_prepend(arena, options, arena_printf(arena, "--use-pch=%s", path));
}

static const struct precompiler precompiler = {
    .covers_includes = true,
    .signs_in_log = STRINGS("precompiled header", "PCH", PRECOMPILED_PROGRAM_NAME),
    .steadying_options = (const char *const[]){NULL},
    .prepare = place_heap,
    .make = precompile,
    .add_options = add_precompiled};

const struct backend nvrtc_backend = {load,
                                      prepare_probe,
                                      preprocess,
                                      compile,
                                      compile_symbols,
                                      replay,
                                      expand,
                                      .precompiler = &precompiler,
                                      .replays_in_memory = true};

static const char *load_with_linker(struct arena *arena, const char **ret_description)
{
    const char *problem = load(arena, ret_description);
    return problem ? problem : nvjitlink_load_for(arena, &nvrtc);
}

static string_list find_headers(struct arena *arena)
{
    string_list folders = {0};
    const char *library = path_resolved(arena, discover_path(nvrtc.library));
    if (library) {
        const char *toolkit = path_folder(arena, path_folder(arena, library));
        PUSH(arena, folders, arena_printf(arena, "%s/include", toolkit));
        PUSH(arena, folders, arena_printf(arena, "%s/include/cccl", toolkit));
    }
    return folders;
}

const struct backend gcc_offload_backend = {load_with_linker, prepare_probe,
                                            preprocess,       compile,
                                            compile_symbols,  .find_headers = find_headers};
