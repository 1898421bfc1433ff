#include <fcntl.h>
#include <link.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/install.h"
#include "base/target.h"
#include "cli/doctor.h"
#include "client/ask.h"
#include "client/direct.h"
#include "client/environment.h"
#include "protocol/opencl.h"

enum { OLDEST_GCC = 12 };

struct compiler_kind {
    const char *name;
    blob toolchain;
    enum vendor vendor;
    const char *library; /* how its file's name starts */
    bool is_named;       /* by a setting */
    const char *remedy;
};

/* An executable that names no dynamic linker, and so takes no preload. */
static bool is_static_program(const char *path)
{
    AUTO_CLOSE const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ElfW(Ehdr) file;
    if (pread(fd, &file, sizeof file, 0) != sizeof file ||
        memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_phentsize != sizeof(ElfW(Phdr)))
        return false;
    bool is_program = file.e_type == ET_EXEC;
    for (size_t i = 0; i < file.e_phnum; i++) {
        ElfW(Phdr) segment;
        if (pread(fd, &segment, sizeof segment, (off_t)(file.e_phoff + i * sizeof segment)) !=
                sizeof segment ||
            segment.p_type == PT_INTERP)
            return false;
        ElfW(Dyn) item;
        for (size_t at = 0;
             segment.p_type == PT_DYNAMIC && at < segment.p_filesz &&
             pread(fd, &item, sizeof item, (off_t)(segment.p_offset + at)) == sizeof item;
             at += sizeof item)
            is_program |= item.d_tag == DT_FLAGS_1 && (item.d_un.d_val & DF_1_PIE);
    }
    return is_program;
}

/* Behind a static launcher the daemon's probe still sees the compiler, and only a compile tells. */
static const char *find_static_program(struct arena *arena, const Wire__Compiler *compiler)
{
    const Wire__Manifest *manifest =
        message_unpack(arena, &wire__manifest__descriptor, compiler->manifest);
    for (size_t i = 0; manifest && i < manifest->n_inputs; i++)
        if (is_static_program(manifest->inputs[i]->path))
            return arena_printf(arena, "%s is linked statically", manifest->inputs[i]->path);
    return NULL;
}

/* Through the daemon if there is one, since only that finds out whether results can be cached. */
static const Wire__Compiler *describe(struct examination *examination, blob toolchain,
                                      const char **ret_uncached)
{
    Wire__Request request = WIRE__REQUEST__INIT;
    request.kind = WIRE__REQUEST__KIND__DESCRIBE;
    request.toolchain = toolchain;
    const bool asks_daemon = examination->has_daemon && ret_uncached;
    const Wire__Reply *reply = asks_daemon ? ask(&examination->call, request)
                                           : direct_ask(&examination->call, &request, "");
    Wire__Compiler *compiler =
        message_unpack(examination->arena, &wire__compiler__descriptor, reply->compiler);
    if (*reply->failure)
        compiler->failure = reply->failure;
    else if (asks_daemon && !compiler->recordable)
        *ret_uncached = *reply->note ? reply->note : "accd cannot see which files it reads";
    else if (asks_daemon)
        *ret_uncached = find_static_program(examination->arena, compiler);
    return compiler;
}

static string_list check_gpus(struct examination *examination)
{
    struct arena *arena = examination->arena;
    const Wire__Compiler *query = describe(
        examination,
        environment_toolchain(arena, examination->call.settings, WIRE__BACKEND__GPU_QUERY), NULL);
    string_list gpus = {0};
    if (!equals(query->description, "none"))
        string_split(arena, query->description, " ", &gpus);
    if (*query->failure)
        doctor_note(examination, "gpus", VERDICT_WARNING,
                    "Check the driver. Until then, name an architecture with --arch.", "%s",
                    query->failure);
    else if (gpus.count == 0)
        doctor_note(examination, "gpus", VERDICT_ABSENT,
                    "Compiling needs none: name an architecture with --arch.", "none is visible");
    else
        doctor_note(examination, "gpus", VERDICT_OK, "", "%s", string_join(arena, &gpus, ", "));
    return gpus;
}

/* The architectures of one vendor, each once. */
static string_list gpus_of(struct arena *arena, const string_list *gpus, enum vendor vendor)
{
    string_list own = {0};
    struct target target;
    FOR_EACH(gpu, *gpus)
        if (target_parse(arena, *gpu, &target) && target.vendor == vendor &&
            !is_one_of(*gpu, string_join(arena, &own, " ")))
            PUSH(arena, own, *gpu);
    return own;
}

static const char *with_location(struct arena *arena, const Wire__Compiler *compiler,
                                 const char *library)
{
    const Wire__Manifest *manifest =
        message_unpack(arena, &wire__manifest__descriptor, compiler->manifest);
    for (size_t i = 0; library && manifest && i < manifest->n_inputs; i++) {
        const Wire__Input *input = manifest->inputs[i];
        if (input->kind == WIRE__INPUT__KIND__CONTENT &&
            starts_with(basename(input->path), library))
            return arena_printf(arena, "%s, from %s", compiler->description, input->path);
    }
    return compiler->description;
}

/* By a worker of our own, which leaves the cache and its counters alone. Returns NULL, or why not.
 */
static const char *try_compiling(struct examination *examination, blob toolchain, const char *arch)
{
    static const char kernel[] = "__global__ void probe(float *x) { *x *= 2; }\n";
    struct call *call = &examination->call;
    Wire__Request request;
    const char *problem = ask_prepare_compile(call, &request);
    if (problem)
        return problem;
    request.toolchain = toolchain;
    Wire__Source source = WIRE__SOURCE__INIT;
    source.name = "probe.cu";
    source.text = blob_of(kernel, strlen(kernel));
    Wire__Job job = WIRE__JOB__INIT;
    job.sources = (Wire__Source *[]){&source};
    job.n_sources = 1;
    job.arch = (char *)arch;
    call->job = &job;
    const Wire__Reply *reply = direct_ask(call, &request, "");
    call->job = NULL;
    const Wire__Result *result = ask_take_result(examination->arena, reply);
    return *reply->failure || !result ? reply->failure : result->succeeded ? NULL : result->log;
}

/* A worker's message ends in advice, for which a finding has a place of its own. */
static const char *without_advice(struct arena *arena, const char *message)
{
    const char *advice = strstr(message, "; install");
    return advice ? arena_copy(arena, message, (size_t)(advice - message)) : message;
}

/* Returns whether it was found. */
static bool check_compiler(struct examination *examination, const struct compiler_kind *kind,
                           const string_list *all_gpus)
{
    struct arena *arena = examination->arena;
    const string_list gpus = gpus_of(arena, all_gpus, kind->vendor);

    const char *uncached = NULL;
    const Wire__Compiler *compiler = describe(examination, kind->toolchain, &uncached);
    if (*compiler->failure) {
        /* The preload uses a program's own library, so a GPU alone does not call for one. */
        const bool is_absent = starts_with(compiler->failure, "cannot find") && !kind->is_named;
        doctor_note(examination, kind->name,
                    !is_absent       ? VERDICT_FAILED
                    : gpus.count > 0 ? VERDICT_WARNING
                                     : VERDICT_ABSENT,
                    kind->remedy, "%s", without_advice(arena, compiler->failure));
        return false;
    }
    const char *found = with_location(arena, compiler, kind->library);
    FOR_EACH(gpu, gpus) {
        const char *problem = try_compiling(examination, kind->toolchain, *gpu);
        if (problem) {
            doctor_note(examination, kind->name, VERDICT_FAILED, kind->remedy,
                        "%s, cannot compile for this machine's %s: %s", found, *gpu, problem);
            return true;
        }
    }
    if (uncached)
        doctor_note(examination, kind->name, VERDICT_WARNING,
                    "Use a compiler that is linked dynamically, and that the daemon can read.",
                    "%s, works but is not cached: %s", found, uncached);
    else
        doctor_note(examination, kind->name, VERDICT_OK, "", "%s", found);
    return true;
}

static void check_opencl(struct examination *examination, const char *name, const char *output)
{
    struct arena *arena = examination->arena;
    const struct settings *settings = examination->call.settings;
    const Wire__Compiler *clang =
        describe(examination, environment_opencl_toolchain(arena, settings, output), NULL);
    if (!*clang->failure) {
        doctor_note(examination, name, VERDICT_OK, "", "%s", clang->description);
        return;
    }
    /* The worker knows which part is missing, and its package. */
    const char *cause = without_advice(arena, clang->failure);
    const char *advice = clang->failure + strlen(cause);
    const bool is_clang_wrong = settings->clang && strstr(clang->failure, "ACCD_CLANG");
    doctor_note(examination, name, is_clang_wrong ? VERDICT_FAILED : VERDICT_ABSENT,
                arena_printf(arena, "For OpenCL C, %s.",
                             *advice ? advice + strlen("; ") : "set ACCD_CLANG to a recent Clang"),
                "%s", cause);
}

static void check_device_linker(struct examination *examination)
{
    const Wire__Compiler *linker = describe(
        examination,
        environment_device_link_toolchain(examination->arena, examination->call.settings, 0), NULL);
    if (*linker->failure)
        doctor_note(examination, "nvjitlink", VERDICT_WARNING,
                    "Several sources, and accd-cc's bindings, need it. Install NVRTC's own release "
                    "of it beside NVRTC.",
                    "%s", without_advice(examination->arena, linker->failure));
    else
        doctor_note(examination, "nvjitlink", VERDICT_OK, "", "found for %s", linker->description);
}

/* GCC prints the bare name of a file that it does not have. */
static bool gcc_has(struct arena *arena, const char *kind, const char *name)
{
    const char *option = arena_printf(arena, "-print-%s-name=%s", kind, name);
    return doctor_run(arena, STRINGS("gcc", option), "").output[0] == '/';
}

static struct outcome try_offloading(struct arena *arena, const char *triple)
{
    static const char program[] = "int main(void) { int x = 1;\n"
                                  "#pragma acc serial copy(x)\n"
                                  "x--; return x; }\n";
    return doctor_run(arena,
                      STRINGS(install_path(arena, "bin/accd-cc"), "gcc", "-fopenacc",
                              arena_printf(arena, "-foffload=%s", triple), "-x", "c", "-", "-o",
                              "/dev/null"),
                      program);
}

static void check_offloading(struct examination *examination, long version, const char *family,
                             const char *triple, const char *plugin)
{
    struct arena *arena = examination->arena;
    const char *name = arena_printf(arena, "gcc-%s", family);
    if (!gcc_has(arena, "prog", arena_printf(arena, "accel/%s/mkoffload", triple))) {
        doctor_note(examination, name, VERDICT_ABSENT,
                    arena_printf(arena, "For accd-cc, install it (Debian: gcc-%ld-offload-%s).",
                                 version, family),
                    "GCC %ld has no offload compiler for %s", version, triple);
        return;
    }
    const struct outcome trial = try_offloading(arena, triple);
    if (!trial.succeeded)
        doctor_note(examination, name, VERDICT_FAILED,
                    "Install GCC's offload compiler again, with its assembler and linker.",
                    "accd-cc cannot build a program for %s: %s", triple, trial.errors);
    else if (!gcc_has(arena, "file", plugin))
        doctor_note(examination, name, VERDICT_WARNING,
                    arena_printf(arena, "Install it (Debian: libgomp-plugin-%s1).", family),
                    "GCC %ld builds for %s, but without %s its programs run on the host", version,
                    triple, plugin);
    else
        doctor_note(examination, name, VERDICT_OK, "", "accd-cc builds for %s with GCC %ld", triple,
                    version);
}

static void check_gcc(struct examination *examination)
{
    const struct outcome gcc = doctor_run(examination->arena, STRINGS("gcc", "-dumpversion"), "");
    const long version = strtol(gcc.output, NULL, 10);
    if (version < OLDEST_GCC) {
        doctor_note(examination, "gcc", VERDICT_ABSENT,
                    "For accd-cc, put GCC 12 or later on the path, with its offload compilers.",
                    "%s%s", gcc.succeeded ? "gcc is version " : gcc.errors, gcc.output);
        return;
    }
    check_offloading(examination, version, "nvptx", "nvptx-none", "libgomp-plugin-nvptx.so.1");
    check_offloading(examination, version, "amdgcn", "amdgcn-amdhsa", "libgomp-plugin-gcn.so.1");
}

void doctor_check_compilers(struct examination *examination)
{
    struct arena *arena = examination->arena;
    const struct settings *settings = examination->call.settings;
    const struct compiler_kind kinds[] = {
        {"nvrtc", environment_toolchain(arena, settings, WIRE__BACKEND__NVRTC), VENDOR_NVIDIA,
         "libnvrtc.so", settings->nvrtc != NULL,
         "For NVIDIA, set CUDA_HOME to a recent toolkit, or ACCD_NVRTC to its libnvrtc.so."},
        {"hiprtc", environment_toolchain(arena, settings, WIRE__BACKEND__HIPRTC), VENDOR_AMD,
         "libhiprtc.so", settings->hiprtc != NULL,
         "For AMD, set ROCM_PATH to a recent ROCm, or ACCD_HIPRTC to its libhiprtc.so."},
        {"host", environment_toolchain(arena, settings, WIRE__BACKEND__HOST), VENDOR_HOST, NULL,
         !equals(settings->cc, "cc"), "For the host, install a C compiler, or set ACCD_CC to one."},
    };
    const string_list gpus = check_gpus(examination);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (check_compiler(examination, &kinds[i], &gpus) && kinds[i].vendor == VENDOR_NVIDIA)
            check_device_linker(examination);
    check_opencl(examination, "opencl-nvidia", OPENCL_OUTPUT_CUBIN);
    check_opencl(examination, "opencl-amd", OPENCL_OUTPUT_AMD);
    check_gcc(examination);
}
