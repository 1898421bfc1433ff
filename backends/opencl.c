/* OpenCL C, through Clang: with libclc and nvJitLink for NVIDIA, and with ROCm's device libraries
 * and lld for AMD. */
#include "protocol/opencl.h"

#include <stdlib.h>

#include "backends/command.h"
#include "backends/headers.h"
#include "backends/nvjitlink.h"
#include "backends/opencl_ptx.h"
#include "backends/opencl_tools.h"
#include "backends/options.h"
#include "base/files.h"
#include "directives/library.h"

static struct clang clang;
static const char *library; /* libclc's file, or the folder of ROCm's */
static string_list nvidia_processors;

static bool makes(const char *output)
{
    const char *wanted = getenv(OPENCL_OUTPUT_VARIABLE);
    return wanted && equals(wanted, output);
}

static const char *load_for_nvidia(struct arena *arena, const char **ret_assembler)
{
    const char *list = opencl_ask_clang(arena, clang.path, "-target nvptx64 -print-supported-cpus");
    if (!list || !(list = strstr(list, "\tsm_")))
        return arena_printf(arena, "%s cannot compile for NVIDIA; set ACCD_CLANG to one that can",
                            clang.path);
    string_split(arena, list, " \t\n", &nvidia_processors);
    const char *problem = opencl_find_libclc(arena, &clang, &library);
    if (problem || makes(OPENCL_OUTPUT_PTX))
        return problem;
    problem = gcc_offload_backend.load(arena, ret_assembler);
    return problem
               ? arena_printf(
                     arena, "a cubin of OpenCL C needs NVRTC's nvJitLink, though PTX does not: %s",
                     problem)
               : NULL;
}

static const char *load_for_amd(struct arena *arena)
{
    const char *problem = opencl_check_lld(arena, &clang);
    return problem ? problem : opencl_find_device_libraries(arena, &clang, &library);
}

static const char *load(struct arena *arena, const char **ret_description)
{
    setenv("PATH", "/usr/local/bin:/usr/bin:/bin", 0);
    const bool is_for_amd = makes(OPENCL_OUTPUT_AMD);
    const char *assembler = NULL;
    const char *problem = opencl_find_clang(arena, is_for_amd ? VENDOR_AMD : VENDOR_NVIDIA, &clang);
    if (problem ||
        (problem = is_for_amd ? load_for_amd(arena) : load_for_nvidia(arena, &assembler)))
        return problem;
    /* They have served the search, and are no part of the compiler's identity. */
    for (const char *const *name = STRINGS("ROCM_PATH", "HIP_DEVICE_LIB_PATH"); *name; name++)
        unsetenv(*name);
    *ret_description = arena_printf(arena, "Clang %s%s%s", clang.version, assembler ? " with " : "",
                                    assembler ? assembler : "");
    return NULL;
}

static const char *prepare_probe(struct build *build, struct text *identity)
{
    /* Each compile's manifest has the content of the configuration, headers and bitcode that these
     * lead to. */
    text_printf(identity, "%s\n%s\n%s\n", basename(clang.path), clang.resource_folder, library);
    build->format = makes(OPENCL_OUTPUT_PTX) ? WIRE__FORMAT__PTX : WIRE__FORMAT__MODULE;
    return makes(OPENCL_OUTPUT_AMD) ? "gfx90a" : "sm_80";
}

/* PTX for an earlier GPU assembles for a later one, which Clang need not know. */
static const char *nearest_nvidia_processor(struct build *build)
{
    const char *nearest = build->target.arch;
    unsigned nearest_number = 0;
    FOR_EACH(name, nvidia_processors) {
        struct target known;
        if (equals(*name, build->target.arch))
            return *name;
        if (starts_with(*name, "sm_") && target_parse(build->arena, *name, &known) &&
            equals(known.arch, known.family) && known.number <= build->target.number &&
            known.number > nearest_number) {
            nearest = *name;
            nearest_number = known.number;
        }
    }
    return nearest;
}

static void add_bitcode(struct arena *arena, string_list *command, const char *how,
                        const char *path)
{
    string_split(arena, arena_printf(arena, "-Xclang %s -Xclang", how), " ", command);
    PUSH(arena, *command, path);
}

/* A command that compiles this text, less the options that say what to make of it. */
static string_list command_for(struct build *build, const char *name, const char *text)
{
    struct arena *arena = build->arena;
    /* The host's headers are not for OpenCL C, and the toolkits that Clang would seek not needed.
     */
    string_list command = command_of(arena, clang.path,
                                     "-O3 -nostdlibinc -Qunused-arguments -fno-crash-diagnostics "
                                     "--cuda-path=/dev/null --rocm-path=/dev/null");
    const char *for_target =
        build->target.vendor == VENDOR_AMD
            ? arena_printf(arena, "-target amdgcn-amd-amdhsa -mcpu=%s", build->target.arch)
            : arena_printf(arena, "-target nvptx64-nvidia-nvcl -march=%s",
                           nearest_nvidia_processor(build));
    string_split(arena, for_target, " ", &command);
    if (build->target.vendor == VENDOR_AMD)
        PUSH(arena, command, arena_printf(arena, "--rocm-device-lib-path=%s", library));
    PUSH(arena, command, "-iquote");
    PUSH(arena, command, path_folder(arena, name));
    PUSH(arena, command, "-xcl");
    PUSH(arena, command, command_input(build, "accd-source.cl", text));
    FOR_EACH(option, build->preprocessor_options)
        PUSH(arena, command, *option);
    FOR_EACH(option, build->options)
        if (!starts_with_any(*option, STRINGS("-std=", "--std=")) || strcasestr(*option, "=cl"))
            PUSH(arena, command, *option);
    return command;
}

/* Clang would ask for the libraries' folder, which it has been given. */
static bool check_device_libraries(struct build *build)
{
    const char *processor = build->target.processor;
    if (build->target.vendor != VENDOR_AMD ||
        access(arena_printf(build->arena, "%s/oclc_isa_version_%s.bc", library,
                            processor + strlen("gfx")),
               F_OK) == 0)
        return true;
    text_printf(&build->log,
                "accd: error: the device libraries in %s do not know %s; set HIP_DEVICE_LIB_PATH "
                "to those of a later ROCm\n",
                library, processor);
    return false;
}

/* Clang would ignore them, and a bound routine would run unbound. */
static bool refuse_directives(struct build *build, const char *name, const char *text)
{
    struct arena *arena = build->arena;
    struct lexer lexer = lexer_start(arena, text, name);
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind != TOKEN_PRAGMA)
            continue;
        struct lexer words = lexer_start(arena, token_pragma_text(arena, &token), name);
        const struct token first = lexer_next(&words);
        if (token_in(&first, "acc omp")) {
            text_printf(&build->log,
                        "%s:%u: error: OpenCL C takes no OpenACC or OpenMP directives; put this "
                        "one under #ifndef __OPENCL_C_VERSION__\n",
                        token.place.file, token.place.line);
            return false;
        }
    }
    return true;
}

/* Only to be inspected. The compile reads the source again, and gives the warnings. */
static bool preprocess(struct build *build, const struct source *source, struct preprocessed *ret)
{
    string_list command = command_for(build, source->name, source->text);
    string_split(build->arena, "-E -w", " ", &command);
    struct text text = {.arena = build->arena};
    if (!check_device_libraries(build) ||
        !command_produce(build, &command, "accd-preprocessed", &text))
        return false;
    *ret = (struct preprocessed){.text = text_string(&text), .vendor_header = ""};
    return refuse_directives(build, source->name, ret->text);
}

static bool wants_lines(const struct build *build)
{
    return options_have(&build->options, STRINGS("-g")) &&
           !options_have(&build->options, STRINGS("-g0"));
}

static string_list compile_command(struct build *build, const struct lower_source *source)
{
    struct arena *arena = build->arena;
    string_list command = command_for(build, source->name, source->lowered);
    const bool is_for_nvidia = build->target.vendor == VENDOR_NVIDIA;
    /* As in C99, `inline` alone defines nothing that could be called. Kernels rely on it anyway. */
    PUSH(arena, command, "-Dinline=inline __attribute__((always_inline))");
    if (is_for_nvidia) {
        /* libclc spells the target differently, and our header's functions are static. */
        string_split(arena, "-Wno-linker-warnings -Wno-static-in-inline -include", " ", &command);
        PUSH(arena, command,
             scratch_path(arena, build->scratch, SHIPPED_HEADER_FOLDER "/" HEADER_FOR_LIBCLC));
        add_bitcode(arena, &command, "-mlink-builtin-bitcode", library);
    }
    /* With more than lines, Clang crashes for NVIDIA, and leaves __local arrays undefined for AMD.
     * nvJitLink cannot read a file's name apart from its folder. */
    if (wants_lines(build)) {
        string_split(arena,
                     is_for_nvidia ? "-gline-directives-only -fno-dwarf-directory-asm"
                                   : "-gline-tables-only",
                     " ", &command);
        PUSH(arena, command,
             arena_printf(arena, "-fdebug-prefix-map=%s=.", build->scratch->folder));
    }
    return command;
}

static bool assemble(struct build *build, const char *name, const char *clang_ptx, blob *ret)
{
    const char *ptx = opencl_ptx_for_cuda(&build->log, clang_ptx);
    if (!ptx)
        return false;
    *ret = blob_of(ptx, strlen(ptx));
    if (build->format == WIRE__FORMAT__PTX)
        return true;
    string_list options = {0};
    PUSH(build->arena, options, arena_printf(build->arena, "-arch=%s", build->target.arch));
    if (wants_lines(build))
        PUSH(build->arena, options, "-lineinfo");
    const struct link_input input = {basename(name), blob_of(ptx, ret->len + 1)};
    return nvjitlink_run(build, options, INPUT_PTX, &input, 1, ret);
}

/* Clang forbids the inlining of a kernel, and PTX a call of one. */
static bool inline_called_kernels(struct build *build, string_list command, struct text *ptx)
{
    struct arena *arena = build->arena;
    const string_list called = opencl_ptx_called_kernels(arena, text_string(ptx));
    if (called.count == 0)
        return true;
    PUSH(arena, command, "-w");
    FOR_EACH(name, called)
        string_split(arena,
                     arena_printf(arena,
                                  "-mllvm -force-remove-attribute=%1$s:noinline "
                                  "-mllvm -force-attribute=%1$s:alwaysinline",
                                  *name),
                     " ", &command);
    *ptx = (struct text){.arena = arena};
    return command_produce(build, &command, "accd-inlined", ptx);
}

/* The other sources are linked into the first one's compile, which inlines across them. */
static bool compile(struct build *build, const struct lower_source *sources, size_t count,
                    blob *ret)
{
    struct arena *arena = build->arena;
    string_list parts = {0};
    for (size_t i = 1; i < count; i++) {
        const char *name = arena_printf(arena, "accd-%zu.bc", i);
        string_list command = compile_command(build, &sources[i]);
        string_split(arena, "-c -emit-llvm", " ", &command);
        if (!command_produce(build, &command, name, NULL))
            return false;
        PUSH(arena, parts, scratch_path(arena, build->scratch, name));
    }
    string_list command = compile_command(build, &sources[0]);
    FOR_EACH(part, parts)
        add_bitcode(arena, &command, "-mlink-bitcode-file", *part);
    const bool is_for_amd = build->target.vendor == VENDOR_AMD;
    PUSH(arena, command, is_for_amd ? "-Wl,--no-undefined" : "-S");
    struct text output = {.arena = arena};
    const string_list without_output = command;
    if (!command_produce(build, &command, "accd-module", &output) ||
        (!is_for_amd && !inline_called_kernels(build, without_output, &output)))
        return false;
    *ret = blob_of(output.data, output.length);
    return is_for_amd || !output.data || assemble(build, sources[0].name, output.data, ret);
}

const struct backend opencl_backend = {load, prepare_probe, preprocess, compile};
