#include "backends/device_link.h"

#include "backends/diagnosis.h"
#include "backends/nvjitlink.h"
#include "backends/options.h"
#include "gcc/splice.h"
#include "protocol/device_link.h"

struct device_link {
    const struct backend *backend;
    struct build *build;
    struct splice splice;
    bool expanded_clock;
};

static Wire__Source *source_of(struct arena *arena, const char *name, blob text)
{
    Wire__Source *source = ARENA_NEW(arena, Wire__Source, 1);
    wire__source__init(source);
    source->name = (char *)name;
    source->text = text;
    return source;
}

static Wire__Source **sources_of(struct arena *arena, Offload__File *const *files, size_t count)
{
    Wire__Source **sources = ARENA_NEW(arena, Wire__Source *, count + 1);
    sources[0] = source_of(arena, "accd-bindings.cu", blob_of("", 0));
    for (size_t i = 0; i < count; i++)
        sources[i] = source_of(arena, files[i]->name, files[i]->text);
    return sources;
}

/* For a failure that no one binding is to blame for. */
static void blame_sources(struct splice *splice)
{
    const struct thunk *first = splice->thunks.list.items;
    record_refuse(&splice->program, first->routine, first->choice,
                  "the device sources do not build for %s", splice->program.target.arch);
}

static bool compile_thunks(struct device_link *link)
{
    struct arena *arena = link->build->arena;
    struct splice *splice = &link->splice;
    const Offload__Record *record = splice->record;
    Wire__Job job = WIRE__JOB__INIT;
    job.sources = sources_of(arena, record->sources, record->n_sources);
    job.n_sources = record->n_sources > 0 ? record->n_sources : 1;
    job.headers = sources_of(arena, record->headers, record->n_headers);
    job.n_headers = record->n_headers;
    job.options = record->options;
    job.n_options = record->n_options;
    job.arch = (char *)splice->program.target.arch;
    job.format = WIRE__FORMAT__PTX;
    struct build build = {.arena = arena,
                          .scratch = link->build->scratch,
                          .trace_log = link->build->trace_log,
                          .extension = &splice->thunks.extension,
                          .late_include_folders = link->backend->find_headers(arena)};
    const struct pipeline_outcome compiled = pipeline_run(link->backend, &build, &job);
    link->expanded_clock = compiled.expanded_clock;
    link->build->trouble = build.trouble;
    if (!compiled.result.succeeded)
        thunks_explain_failure(&splice->thunks, &splice->program, compiled.result.log);
    /* The compiler's own words would be about generated code. */
    const bool is_explained = splice->program.errors > 0;
    if (!compiled.result.succeeded && !is_explained &&
        !strstr(compiled.result.log, "error: cannot bind"))
        blame_sources(splice);
    text_puts(&link->build->log, is_explained ? "" : compiled.result.log);
    if (!compiled.result.succeeded && record->n_sources == 0)
        text_puts(
            &link->build->log,
            "accd: note: the program has no device source; is a .cu file missing from its link?\n");
    return compiled.result.succeeded &&
           splice_add_cuda(
               splice, arena_copy(arena, compiled.result.module.data, compiled.result.module.len));
}

static blob blob_with_nul(const char *text)
{
    return blob_of(text, strlen(text) + 1);
}

static bool check_cuda(struct device_link *link, string_list options)
{
    struct build quiet = *link->build;
    quiet.log = (struct text){.arena = quiet.arena};
    const struct link_input input = {"the device sources",
                                     blob_with_nul(splice_write_cuda(&link->splice))};
    if (nvjitlink_run(&quiet, options, INPUT_PTX, &input, 1, &(blob){0}))
        return true;
    link->build->trouble = quiet.trouble;
    blame_sources(&link->splice);
    text_puts(&link->build->log, text_string(&quiet.log));
    return false;
}

static bool bind_and_link(struct device_link *link, const Wire__Job *job, blob *ret)
{
    struct build *build = link->build;
    struct splice *splice = &link->splice;
    struct link_input *inputs = ARENA_NEW(build->arena, struct link_input, job->n_sources);
    for (size_t i = 0; i < job->n_sources; i++) {
        const char *ptx = blob_string(job->sources[i]->text);
        if (strstr(ptx, DEVICE_LINK_GUARD) && !splice->record) {
            if (!splice_plan(splice, ptx) ||
                (splice->thunks.list.count > 0 && !compile_thunks(link)))
                return false;
            ptx = job->device_link->only_checks ? "" : splice_write(splice);
        }
        inputs[i] = (struct link_input){"GCC's code", blob_with_nul(ptx)};
    }
    string_list options = options_of_job(build->arena, job);
    PUSH(build->arena, options,
         arena_printf(build->arena, "-arch=%s", splice->program.target.arch));
    if (job->device_link->only_checks)
        return splice->thunks.list.count == 0 || check_cuda(link, options);
    return nvjitlink_run(build, options, INPUT_PTX, inputs, job->n_sources, ret);
}

struct pipeline_outcome device_link_run(const struct backend *backend, struct build *build,
                                        const Wire__Job *job)
{
    build->log = (struct text){.arena = build->arena};
    struct device_link link = {backend,
                               build,
                               {.program = {.arena = build->arena, .log = &build->log},
                                .only_checks = job->device_link->only_checks}};
    Wire__Result result = WIRE__RESULT__INIT;
    struct target *device = &link.splice.program.target;
    if (backend->find_headers && target_parse(build->arena, job->arch, device) &&
        device->vendor == VENDOR_NVIDIA)
        result.succeeded = bind_and_link(&link, job, &result.module);
    else
        build->trouble = "the request is malformed";

    result.log = text_string(&build->log);
    if (!result.succeeded && !build->trouble)
        build->trouble = diagnosis_find_trouble(build->arena, result.log);
    return (struct pipeline_outcome){result, link.expanded_clock};
}
