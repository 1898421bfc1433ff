/* hiprtc: AMD code objects. */
#include <dlfcn.h>
#include <stdlib.h>

#include "backends/discover.h"
#include "backends/options.h"
#include "backends/precompiled.h"
#include "backends/rtc.h"
#include "backends/squares.h"
#include "base/files.h"

/* hiprtc makes a file of this name, so the user's own must not reach it. */
#define PROGRAM_NAME "accd-source"

static struct rtc hiprtc = {.api = &hiprtc_api};
static void *comgr;
static const char *resolved_path;

static const char *load(struct arena *arena, const char **ret_description)
{
    const struct library_search search = {
        "hiprtc", "ACCD_HIPRTC", STRINGS("ROCM_PATH", "HIP_PATH", "CONDA_PREFIX"),
        STRINGS("/opt/rocm"),
        STRINGS("libhiprtc.so", "libhiprtc.so.8", "libhiprtc.so.7", "libhiprtc.so.6")};
    const char *problem = discover_library(arena, &search, &hiprtc.library);
    if (problem || (problem = rtc_attach(arena, &hiprtc)))
        return problem;

    /* hiprtc would load it at the first compile, and crash if it could not. */
    comgr = discover_companion(arena, hiprtc.library, COMGR_FILE_NAMES);
    if (!comgr)
        return arena_printf(arena, "cannot load comgr, which hiprtc needs: %s", dlerror());

    /* hiprtcVersion gives 9.0 in every release. */
    Dl_info library;
    dladdr(dlsym(hiprtc.library, "hiprtcVersion"), &library);
    resolved_path = path_resolved(arena, library.dli_fname);
    const char *suffix = resolved_path ? strstr(basename(resolved_path), ".so.") : NULL;
    *ret_description =
        arena_printf(arena, "hiprtc%s%.*s", suffix ? " " : "",
                     suffix ? (int)strcspn(suffix + 4, "-") : 0, suffix ? suffix + 4 : "");
    return NULL;
}

static const char *prepare_probe(struct build *build, struct text *identity)
{
    (void)build;
    /* Clang looks for headers and libraries near where it is installed. */
    text_puts(identity, resolved_path ? resolved_path : "");
    return "gfx90a";
}

/* hiprtc crashes on an architecture that it does not know. */
static bool check_architecture(struct build *build)
{
    int (*get_count)(size_t *) = dlsym(comgr, "amd_comgr_get_isa_count");
    int (*get_name)(size_t, const char **) = dlsym(comgr, "amd_comgr_get_isa_name");
    size_t count = 0;
    if (!get_count || !get_name || get_count(&count) != 0)
        return true;
    struct text known = {.arena = build->arena};
    for (size_t i = 0; i < count; i++) {
        const char *name;
        if (get_name(i, &name) == 0 && (name = strstr(name, "gfx")) && !strpbrk(name, ":-"))
            text_printf(&known, " %s", name);
    }
    const char *processor = build->target.processor;
    if (word_in(text_string(&known), processor, strlen(processor)))
        return true;
    text_printf(&build->log, "accd: error: this hiprtc does not know %s; it knows%s\n", processor,
                known.data);
    return false;
}

static string_list common_options(const struct build *build, bool is_c)
{
    struct arena *arena = build->arena;
    string_list options = {0};
    PUSH(arena, options, arena_printf(arena, "--offload-arch=%s", build->target.arch));
    PUSH(arena, options, "-Qunused-arguments");
    /* The host's headers differ from node to node, and clash with the built-in one. */
    PUSH(arena, options, "-nostdlibinc");
    if (is_c)
        string_split(arena,
                     "-Wno-builtin-macro-redefined -Wno-c++11-narrowing -Wno-c99-designator "
                     "-Wno-reorder-init-list -Wno-writable-strings -Wno-vla-cxx-extension "
                     "-fno-strict-return -Wno-extern-initializer -Wno-unknown-warning-option",
                     " ", &options);
    options_append(arena, &options, &build->options, false);
    return options;
}

static bool run_logged(struct build *build, struct rtc_run *run)
{
    /* Bitcode is asked for with -fgpu-rdc, which changes the built-in header. */
    const bool is_bitcode = run->output_name && equals(run->output_name, "Bitcode");
    const bool succeeded = (is_bitcode ? rtc_run : precompiled_run)(&hiprtc, build, run);
    text_puts(&build->log, run->log);
    return succeeded;
}

/* Flags 1 and 2 of a line marker enter and leave a file. With the vendor's header cut away they no
 * longer pair up, which Clang rejects. */
static void blank_include_flags(char *text)
{
    for (char *line = text; *line; line += *line == '\n') {
        char *end = strchrnul(line, '\n');
        char *quote = starts_with(line, "# ") ? memrchr(line, '"', (size_t)(end - line)) : NULL;
        if (quote && (starts_with(quote, "\" 1") || starts_with(quote, "\" 2")))
            quote[2] = ' ';
        line = end;
    }
}

static bool preprocess(struct build *build, const struct source *source, struct preprocessed *ret)
{
    struct arena *arena = build->arena;
    struct rtc_run run = {PROGRAM_NAME, rtc_source_text(arena, source),
                          common_options(build, source->is_c), "Bitcode"};
    string_split(arena, "-E -dD -fgpu-rdc -iquote", " ", &run.options);
    PUSH(arena, run.options, path_folder(arena, source->name));
    options_append(arena, &run.options, &build->preprocessor_options, false);
    if (!check_architecture(build) || !run_logged(build, &run))
        return false;
    blank_include_flags((char *)run.output.data);
    rtc_split_vendor_header(arena, (char *)run.output.data, "hiprtc_runtime.h", ret);
    return run.output.len > 0;
}

static struct rtc_run run_for(struct build *build, const char *text, bool is_c, size_t number,
                              const char *output_name)
{
    struct rtc_run run = {PROGRAM_NAME, text, common_options(build, is_c), output_name};
    /* By default the id comes from a temporary path, and no two compiles give the same bytes. */
    PUSH(build->arena, run.options, arena_printf(build->arena, "-cuid=accd%zu", number));
    /* This pass takes a user's `sqrt(meters)` for OpenCL's sqrt, by its mangled name. */
    string_split(build->arena, "-mllvm -amdgpu-simplify-libcall=0", " ", &run.options);
    squares_add_for_hiprtc(build->arena, &run);
    return run;
}

static bool compile_bitcode(struct build *build, const struct lower_source *source, size_t number,
                            blob *ret)
{
    struct rtc_run run = run_for(build, source->lowered, source->is_c, number, "Bitcode");
    PUSH(build->arena, run.options, "-fgpu-rdc");
    const bool succeeded = run_logged(build, &run);
    *ret = run.output;
    return succeeded;
}

static bool compile_symbols(struct build *build, const struct lower_source *source, blob *ret)
{
    return compile_bitcode(build, source, 0, ret);
}

/* hiprtc's own linker needs a GPU. Clang can link bitcode into a compile instead, before it
 * optimises, which also inlines across sources. */
static bool compile(struct build *build, const struct lower_source *sources, size_t count,
                    blob *ret)
{
    struct arena *arena = build->arena;
    struct rtc_run whole = run_for(build, sources[0].lowered, sources[0].is_c, 0, "Code");
    /* The options would name files of this compile alone. */
    if (count > 1)
        build->shelf = NULL;
    for (size_t i = 1; i < count; i++) {
        blob part;
        if (!compile_bitcode(build, &sources[i], i, &part))
            return false;
        const char *path = scratch_path(arena, build->scratch, arena_printf(arena, "%zu.bc", i));
        const int r = file_write(path, part.data, part.len);
        if (r < 0) {
            build->trouble = arena_printf(arena, "cannot write %s: %s", path, strerror(-r));
            return false;
        }
        string_split(arena, "-Xclang -mlink-bitcode-file -Xclang", " ", &whole.options);
        PUSH(arena, whole.options, path);
    }
    const bool succeeded = run_logged(build, &whole);
    *ret = whole.output;
    return succeeded;
}

static bool climbs_too_far(const char *name)
{
    int climbs = 0;
    for (; name && (name = strstr(name, "../")); name++)
        climbs++;
    return climbs > SCRATCH_DEPTH;
}

/* hiprtc makes a file of each name, wherever that leads. */
static bool stays_in_scratch(struct build *build, const Wire__Job *job, const char *name)
{
    bool leaves = climbs_too_far(name);
    for (size_t i = 0; i < job->n_headers; i++)
        leaves |= climbs_too_far(job->headers[i]->name);
    if (leaves)
        build->trouble = "the name of the program or a header leads out of the temporary folder";
    return !leaves;
}

static int replay(struct build *build, const Wire__Job *job, const char *name,
                  struct transcript *ret)
{
    struct rtc_run run = rtc_replay_run(build->arena, job, name, ret);
    if (!stays_in_scratch(build, job, name))
        return RTC_COMPILATION;
    run_logged(build, &run);
    return run.status;
}

static const char *expand(struct build *build, const Wire__Job *job, const char *name)
{
    struct rtc_run run = rtc_replay_run(build->arena, job, name, NULL);
    run.output_name = "Bitcode";
    string_split(build->arena, "-E -fgpu-rdc -Qunused-arguments", " ", &run.options);
    return stays_in_scratch(build, job, name) && rtc_run(&hiprtc, build, &run) && run.output.len > 0
               ? blob_string(run.output)
               : NULL;
}

/* Not documented. -fgpu-rdc makes hiprtc hand over Clang's output, and is then taken back. */
static bool precompile(struct build *build, const Wire__Job *job, const char *name)
{
    struct rtc_run run = rtc_replay_run(build->arena, job, name, NULL);

    run.output_name = "Bitcode";
    string_split(build->arena,
                 "-fgpu-rdc -fno-gpu-rdc -Xclang -emit-pch -Xclang -fmodules-embed-all-files", " ",
                 &run.options);
    return rtc_run(&hiprtc, build, &run) && !*run.log && run.output.len > 0 &&
           file_write(build->precompile_to, run.output.data, run.output.len) == 0;
}

/* Clang's own check would look for the temporary files that it was made from. */
static void add_precompiled(struct arena *arena, string_list *options, const char *path)
{
    const char *const added[] = {"-fno-validate-pch", "-Xclang", path, "-include-pch"};
    for (size_t i = 0; i < COUNT_OF(added); i++)
        options_prepend(arena, options, added[i]);
}

static const struct precompiler precompiler = {
    .signs_in_log = STRINGS("precompiled", "PCH", "hiprtc_runtime.h"),
    /* Warnings and __FILE__ name a random folder. */
    .steadying_options = STRINGS("-cuid=accd", "-w", "-D__FILE__=\"\""),
    .make = precompile,
    .add_options = add_precompiled};

const struct backend hiprtc_backend = {load,
                                       prepare_probe,
                                       preprocess,
                                       compile,
                                       compile_symbols,
                                       replay,
                                       expand,
                                       .precompiler = &precompiler};
