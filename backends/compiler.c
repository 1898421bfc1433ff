#include "backends/compiler.h"

#include <stdlib.h>

#include "backends/gpus.h"
#include "backends/pipeline.h"
#include "backends/shelf.h"
#include "backends/trace.h"
#include "backends/watchdog.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/install.h"

struct probe {
    const char *log;
    struct text identity;
    bool is_recordable;
};

/* Returns NULL, or why it failed. */
static const char *compile_probe(const struct backend *backend, struct build *build,
                                 const char *present, const char *absent, struct text *identity)
{
    const bool is_opencl = backend == &opencl_backend;
    const char *kernel =
        is_opencl ? "__kernel void probe(__global float *x) { x[get_global_id(0)] *= 2; }\n"
                  : "#if ACCD_DEVICE_KIND == ACCD_KIND_GPU\n__global__\n#endif\n"
                    "void probe(float *x) { *x *= 2; }\n";
    file_write(present, kernel, strlen(kernel));
    Wire__Source source = WIRE__SOURCE__INIT;
    source.name = is_opencl ? "probe.cl" : "probe.c";
    const char *text = arena_printf(
        build->arena, "#include \"%s\"\n#if __has_include(\"%s\")\n#endif\n", present, absent);
    source.text = blob_of(text, strlen(text));
    Wire__Job job = WIRE__JOB__INIT;
    job.sources = (Wire__Source *[]){&source};
    job.n_sources = 1;
    job.arch = (char *)backend->prepare_probe(build, identity);
    job.format = build->format;
    const Wire__Result result = pipeline_run(backend, build, &job).result;
    return result.succeeded ? NULL
                            : arena_printf(build->arena, "%s\n%s",
                                           build->trouble ? build->trouble : "", result.log);
}

/* Also leaves the compiler warm for the workers that are forked from here. */
static const char *run_probe(struct arena *arena, const struct compiler *compiler,
                             const struct scratch *scratch, struct probe *ret)
{
    const struct backend *backend = compiler->backend;
    const char *present = scratch_path(arena, scratch, "present.h");
    const char *absent = scratch_path(arena, scratch, "absent.h");
    ret->log = trace_start(arena, scratch, "probe-trace");
    ret->identity.arena = arena;
    struct build build = {.arena = arena, .scratch = scratch, .trace_log = ret->log};
    const char *problem = backend->probe
                              ? backend->probe(&build, present, absent)
                              : compile_probe(backend, &build, present, absent, &ret->identity);
    accd_recorder_log_to(NULL);
    ret->is_recordable = trace_log_shows(arena, ret->log, present, false) &&
                         trace_log_shows(arena, ret->log, absent, true);
    return problem ? arena_printf(arena, "%s fails on a trivial kernel: %s",
                                  compiler->record.description, problem)
                   : NULL;
}

static int compare_digests(const void *a, const void *b)
{
    return memcmp(((const blob *)a)->data, ((const blob *)b)->data, DIGEST_SIZE);
}

/* Programs count by content alone, so that equal installations are one compiler. */
static blob identity_of(struct arena *arena, const Wire__Toolchain *toolchain, struct trace *trace,
                        struct text *extra)
{
    struct hasher hasher = hasher_start();
    hasher_add_number(&hasher, "backend", toolchain->backend);
    for (size_t i = 0; i < toolchain->n_environment; i++)
        hasher_add_string(&hasher, "variable", toolchain->environment[i]);
    qsort(trace->program_digests.items, trace->program_digests.count, sizeof(blob),
          compare_digests);
    FOR_EACH(digest, trace->program_digests)
        if (digest == trace->program_digests.items || !blob_equals(digest[-1], *digest))
            hasher_add(&hasher, "program", digest->data, digest->len);
    hasher_add_string(&hasher, "extra", text_string(extra));
    const struct digest identity = hasher_finish(&hasher);
    return blob_copy(arena, blob_of(identity.bytes, DIGEST_SIZE));
}

static const char *load_and_identify(struct arena *arena, const Wire__Start *start,
                                     const Wire__Toolchain *toolchain,
                                     const struct scratch *scratch, struct compiler *compiler)
{
    const Wire__Compiler *previous =
        message_unpack(arena, &wire__compiler__descriptor, start->previous);
    struct trace trace = {.arena = arena,
                          .scratch = scratch,
                          .working_folder = "/",
                          .mentions = "",
                          .programs = previous ? message_unpack(arena, &wire__manifest__descriptor,
                                                                previous->manifest)
                                               : NULL,
                          .reuses_programs = true,
                          .started_ns = clock_ns(CLOCK_REALTIME)};
    const size_t own_libraries = accd_recorder_count_libraries();
    const char *load_log = trace_start(arena, scratch, "load-trace");
    const char *problem =
        compiler->backend->load(arena, (const char **)&compiler->record.description);
    struct probe probe = {0};
    if (problem || (problem = run_probe(arena, compiler, scratch, &probe)))
        return problem;
    /* The directives are applied by this program, so it is part of the compiler. */
    accd_recorder_log_to(load_log);
    accd_recorder_log_program(install_path(arena, INSTALLED_WORKER));
    accd_recorder_log_program(install_path(arena, INSTALLED_RECORDER));
    accd_recorder_log_libraries(own_libraries);
    accd_recorder_log_to(NULL);

    trace_add_log(&trace, load_log, false);
    trace_add_log(&trace, probe.log, true);
    const Wire__Manifest *manifest = trace_finish(&trace);
    /* The daemon sees a parent end, and the client compiles on its own. */
    if (!manifest)
        _exit(EXIT_FAILURE);
    compiler->manifest = manifest;
    compiler->record.manifest = message_pack(arena, &manifest->base);
    compiler->record.identity = identity_of(arena, toolchain, &trace, &probe.identity);
    compiler->record.recordable = probe.is_recordable;
    compiler->library_count = accd_recorder_count_libraries();
    return NULL;
}

static const struct shelf *open_shelf(struct arena *arena, const struct compiler *compiler,
                                      const struct scratch *scratch, uint64_t size_cap)
{
    const struct precompiler *precompiler = compiler->backend->precompiler;
    struct build build = {.arena = arena, .scratch = scratch, .log = {.arena = arena}};
    return precompiler && size_cap > 0 && compiler->record.recordable &&
                   (!precompiler->prepare || precompiler->prepare(&build))
               ? shelf_create(arena, scratch, size_cap)
               : NULL;
}

static const char *load(struct arena *arena, const Wire__Start *start,
                        const struct scratch *scratch, struct compiler *compiler)
{
    static const struct backend *const backends[] = {
        [WIRE__BACKEND__NVRTC] = &nvrtc_backend,
        [WIRE__BACKEND__HIPRTC] = &hiprtc_backend,
        [WIRE__BACKEND__HOST] = &host_backend,
        [WIRE__BACKEND__NVJITLINK] = &nvjitlink_backend,
        [WIRE__BACKEND__GCC_OFFLOAD] = &gcc_offload_backend,
        [WIRE__BACKEND__OPENCL] = &opencl_backend};
    const Wire__Toolchain *toolchain =
        message_unpack(arena, &wire__toolchain__descriptor, start->toolchain);
    if (toolchain && toolchain->backend == WIRE__BACKEND__GPU_QUERY) {
        compiler->record.description = (char *)gpus_list(arena);
        return NULL;
    }
    if (!toolchain || (size_t)toolchain->backend >= COUNT_OF(backends) ||
        !backends[toolchain->backend])
        return "the request names no known back end";
    compiler->backend = backends[toolchain->backend];
    if (start->once)
        return compiler->backend->load(arena, (const char **)&compiler->record.description);
    setenv("TMPDIR", scratch->folder, 1);
    const char *problem = load_and_identify(arena, start, toolchain, scratch, compiler);
    accd_recorder_log_to(NULL);
    if (!problem)
        compiler->shelf = open_shelf(arena, compiler, scratch, start->precompiled_size);
    return problem;
}

static const char *load_watched(struct arena *arena, const Wire__Start *start,
                                struct compiler *compiler)
{
    struct scratch scratch;
    const int r = scratch_create(arena, start->temporary_folder, true, &scratch);
    if (r < 0)
        return arena_printf(arena, "cannot create a folder in %s: %s", start->temporary_folder,
                            strerror(-r));
    AUTO_CLOSE const int lock_fd = scratch.lock_fd;
    const struct watchdog watchdog = watchdog_start(scratch.root);
    if (watchdog.process < 0)
        return arena_printf(arena, "cannot start a worker: %s", strerror(-watchdog.process));
    const char *problem = load(arena, start, &scratch, compiler);
    watchdog_stop(watchdog);
    return problem;
}

struct compiler compiler_load(struct arena *arena, const Wire__Start *start)
{
    struct compiler compiler = {.temporary_folder = start->temporary_folder,
                                .record = WIRE__COMPILER__INIT};
    const char *problem = load_watched(arena, start, &compiler);
    /* Never empty, since an empty frame is a heartbeat. */
    if (problem)
        compiler.record.failure = (char *)problem;
    else if (!*compiler.record.description)
        compiler.record.description = "none";
    return compiler;
}
