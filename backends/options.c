#include "backends/options.h"

#include <stdlib.h>

#include "protocol/opencl.h"

enum { KIND_GPU = VENDOR_HOST + 1, KIND_CPU };

static void add_target_macros(struct build *build)
{
    struct target host;
    target_parse(build->arena, "host", &host);
    const struct {
        const char *name;
        unsigned value;
    } macros[] = {
        {"_OPENACC", 202211},
        {"ACCD_VENDOR_NVIDIA", VENDOR_NVIDIA},
        {"ACCD_VENDOR_AMD", VENDOR_AMD},
        {"ACCD_VENDOR_HOST", VENDOR_HOST},
        {"ACCD_KIND_GPU", KIND_GPU},
        {"ACCD_KIND_CPU", KIND_CPU},
        {"ACCD_ARCH_HOST", host.number},
        {"ACCD_DEVICE_VENDOR", build->target.vendor},
        {"ACCD_DEVICE_KIND", build->target.vendor == VENDOR_HOST ? KIND_CPU : KIND_GPU},
        {"ACCD_DEVICE_ARCH", build->target.number},
    };
    /* Sources that serve GCC's code are plain CUDA, and OpenCL C takes no directives either. */
    for (size_t i = build->extension || build->is_opencl ? 1 : 0; i < COUNT_OF(macros); i++)
        PUSH(build->arena, build->preprocessor_options,
             arena_printf(build->arena, "-D%s=%u", macros[i].name, macros[i].value));
}

static bool sets_gpu_architecture(const struct build *build, const char *option)
{
    return (build->target.vendor != VENDOR_HOST &&
            starts_with_any(option,
                            STRINGS("-arch", "--gpu-architecture", "--offload-arch", "-mcpu"))) ||
           (build->is_opencl && starts_with_any(option, STRINGS("-march", "-target", "--target")));
}

const char *options_sort(struct build *build, const Wire__Job *job)
{
    struct arena *arena = build->arena;
    build->is_opencl = !job->replay && !build->extension && job->n_sources > 0 &&
                       opencl_is_source(job->sources[0]->name);
    if (!job->replay)
        add_target_macros(build);
    for (size_t i = 0; i < job->n_options; i++) {
        const char *option = job->options[i];

        /* Clauses are chosen for the request's architecture, so the code must be for that one. */
        if (!job->replay && sets_gpu_architecture(build, option))
            return arena_printf(arena, "give the architecture to accd, not as the option %s",
                                option);
        string_list *list =
            starts_with_any(option, STRINGS("-D", "-U", "-I", "-include", "-imacros", "-isystem",
                                            "-iquote", "-idirafter", "--define-macro",
                                            "--undefine-macro", "--include-path", "--pre-include"))
                ? &build->preprocessor_options
                : &build->options;
        if (i + 1 == job->n_options) {
            PUSH(arena, *list, option);
            break;
        }
        if (is_one_of(option, "-D -U -I"))
            option = arena_printf(arena, "%s%s", option, job->options[++i]);
        else if (is_one_of(option,
                           "-rdc --relocatable-device-code -std --std -arch --gpu-architecture"))
            option = arena_printf(arena, "%s=%s", option, job->options[++i]);
        PUSH(arena, *list, option);
        if (is_one_of(option, "-include -imacros -isystem -iquote -idirafter --define-macro "
                              "--undefine-macro --include-path --pre-include -Xclang "
                              "-mllvm -Xlinker -Xassembler -Xptxas --ptxas-options"))
            PUSH(arena, *list, job->options[++i]);
    }
    return NULL;
}

void options_append(struct arena *arena, string_list *to, const string_list *from, bool as_c)
{
    FOR_EACH(option, *from)
        if (!starts_with_any(*option, STRINGS("-std=", "--std=")) || as_c == !strstr(*option, "++"))
            PUSH(arena, *to, *option);
}

string_list options_of_job(struct arena *arena, const Wire__Job *job)
{
    string_list options = {0};
    for (size_t i = 0; i < job->n_options; i++)
        PUSH(arena, options, job->options[i]);
    return options;
}

void options_prepend(struct arena *arena, string_list *options, const char *option)
{
    string_list longer = {0};
    PUSH(arena, longer, option);
    FOR_EACH(each, *options)
        PUSH(arena, longer, *each);
    *options = longer;
}

bool options_have(const string_list *options, const char *const *prefixes)
{
    FOR_EACH(option, *options)
        if (starts_with_any(*option, prefixes))
            return true;
    return false;
}

bool options_make_relocatable(const struct build *build)
{
    return build->format == WIRE__FORMAT__LTO_IR ||
           options_have(&build->options, STRINGS("-rdc=true", "--relocatable-device-code=true",
                                                 "-dc", "--device-c"));
}

static bool has_options_from_environment(void)
{
    for (char **variable = environ; *variable; variable++)
        if (starts_with_any(*variable, STRINGS("HIPRTC_", "NVRTC_", "NVJITLINK_")))
            return true;
    return false;
}

static bool has_unknown_effects(const struct build *build, const char *const *also_harmless)
{
    const char *const *harmless = STRINGS(
        "-O", "-std=", "--std=", "-W", "-w", "-march=", "-mtune=", "-mavx", "-mfma", "-mno-",
        "-munsafe-fp-atomics", "-fno-", "-ffast-math", "-ffp-", "-funroll-loops", "-fopenmp",
        "-use_fast_math", "--use_fast_math", "-fmad", "--fmad", "-ftz", "--ftz", "-prec-",
        "--prec-", "-maxrregcount", "--maxrregcount", "-restrict", "--restrict", "-default-device",
        "-lm", "-arch", "--gpu-architecture", "--offload-arch",
        "--device-as-default-execution-space", "-dopt", "--dopt", "--extra-device-vectorization",
        "--minimal", "-minimal", "--device-int128", "-device-int128", "--diag-", "-diag-",
        "--disable-warnings", "-rdc=false", "--relocatable-device-code=false", "--no-cache",
        "-no-cache", "-Qunused-arguments", "-nostdlibinc", "-cuid=", "-lto", "-ptx", "-Xptxas=-v",
        "--ptxas-options=-v", "-cl-");
    FOR_EACH(option, build->options)
        if ((!starts_with_any(*option, harmless) && !starts_with_any(*option, also_harmless)) ||
            (strchr(*option, ',') && !strstr(*option, "diag-")))
            return true;
    return build->format == WIRE__FORMAT__LTO_IR || has_options_from_environment();
}

bool options_may_embed_folder(const struct build *build)
{
    return has_unknown_effects(build, (const char *const[]){NULL});
}

bool options_suit_precompiled(const struct build *build)
{
    return !has_unknown_effects(build, STRINGS("-frandom-seed=", "--frandom-seed="));
}

bool options_force_includes(const struct build *build)
{
    return options_have(&build->preprocessor_options, STRINGS("-include", "-imacros"));
}

bool options_embed_mtimes(const struct build *build)
{
    return options_have(&build->options,
                        STRINGS("-lineinfo", "--generate-line-info", "-G", "--device-debug"));
}
