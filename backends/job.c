#include "backends/job.h"

#include <errno.h>
#include <fcntl.h>

#include "backends/device_link.h"
#include "backends/options.h"
#include "backends/replay.h"
#include "backends/trace.h"
#include "protocol/stamps.h"

static void bypass(Wire__Reply *reply, Wire__Bypass reason, const char *note)
{
    reply->bypass = reason;
    reply->note = (char *)note;
}

static void add_manifest(Wire__Reply *reply, const struct compiler *compiler, struct trace *trace,
                         const struct build *build)
{
    const Wire__Request *request = build->request;
    trace->mtimes_matter = options_embed_mtimes(build);
    trace->precompiled_in = build->inherited_made_in;
    trace_add_log(trace, build->trace_log, false);
    if (build->inherited)
        trace_inherit(trace, build->inherited, request->program_folder);
    Wire__Manifest *manifest = trace_finish(trace);
    if (!compiler->record.recordable) {
        bypass(reply, WIRE__BYPASS__UNRECORDED, "accd cannot see which files this compiler reads");
    } else if (!stamps_match(AT_FDCWD, compiler->manifest)) {
        bypass(reply, WIRE__BYPASS__UNSTABLE_INPUT, "the compiler was changed during the compile");
    } else if (!manifest) {
        bypass(reply, trace->bypass, trace->note);
    } else {
        if (options_may_embed_folder(build) || (*request->program_folder && !trace->program_folder))
            manifest->folder = (char *)stamps_folder_scope(trace->arena, request);
        reply->manifest = message_pack(trace->arena, &manifest->base);
    }
}

static const char *list_mentions(struct arena *arena, const Wire__Job *job)
{
    struct text mentions = {.arena = arena};
    for (size_t i = 0; i < job->n_options; i++)
        text_printf(&mentions, "%s\n", job->options[i]);
    for (size_t i = 0; i < job->n_sources; i++)
        text_printf(&mentions, "%s\n", job->sources[i]->name);
    for (char **variable = environ; *variable; variable++)
        if (!starts_with(*variable, "TMPDIR="))
            text_printf(&mentions, "%s\n", *variable);
    return text_string(&mentions);
}

/* A client without a working folder gets an empty one. */
int job_enter_folder(const struct build *build)
{
    const char *folder = build->request->folder;

    if (!*folder) {
        folder = scratch_path(build->arena, build->scratch, "accd-nowhere");
        if (mkdir(folder, 0700) < 0 && errno != EEXIST)
            return -errno;
    }
    return chdir(folder) < 0 ? -errno : 0;
}

Wire__Reply job_run(const struct compiler *compiler, struct build *build)
{
    struct arena *arena = build->arena;
    const struct scratch *scratch = build->scratch;
    const Wire__Request *request = build->request;
    Wire__Reply reply = WIRE__REPLY__INIT;
    const Wire__Job *job = message_unpack(arena, &wire__job__descriptor, request->job);
    /* A worker that the client started is in its folder already, even if it may not enter it. A
     * device link brings all its files along, and must find no others. */
    const int r = compiler->manifest || (job && job->device_link) ? job_enter_folder(build) : 0;
    if (r < 0) {
        reply.origin = WIRE__ORIGIN__UNAVAILABLE;
        return reply;
    }
    if (!job || (!job->replay && (!compiler->backend->compile || *request->program_folder)) ||
        (*request->program_folder && job->n_sources != 1)) {
        reply.failure = "the request is malformed";
        return reply;
    }
    const char *mentions = list_mentions(arena, job);

    struct trace trace = {.arena = arena,
                          .scratch = scratch,
                          .working_folder = request->folder,
                          .has_own_folder = job->device_link != NULL,
                          .mentions = mentions,
                          .programs = compiler->manifest,
                          .started_ns = clock_ns(CLOCK_REALTIME)};

    if (compiler->manifest)
        build->trace_log = trace_start(arena, scratch, "accd-trace");

    const int64_t started_ns = clock_ns(CLOCK_MONOTONIC);
    struct pipeline_outcome outcome = job->replay ? replay_run(compiler->backend, build, job)
                                      : job->device_link
                                          ? device_link_run(compiler->backend, build, job)
                                          : pipeline_run(compiler->backend, build, job);
    accd_recorder_log_libraries(compiler->library_count);
    accd_recorder_log_to(NULL);
    reply.compile_us = (uint64_t)((clock_ns(CLOCK_MONOTONIC) - started_ns) / NS_PER_US);
    if (build->trouble) {
        reply.failure = arena_printf(arena, "%s%s%s", build->trouble,
                                     *outcome.result.log ? "\n" : "", outcome.result.log);
        return reply;
    }
    reply.used_precompiled = build->inherited != NULL;
    outcome.result.compiler = compiler->record.description;
    reply.result = message_pack(arena, &outcome.result.base);
    if (*request->program_folder && !outcome.needs_program_folder &&
        !strstr(mentions, request->program_folder)) {
        trace.program_folder = request->program_folder;
        trace.program_name = job->sources[0]->name;
    }
    if (outcome.has_printed)
        bypass(&reply, WIRE__BYPASS__SIDE_EFFECT, "the compiler printed something");
    else if (outcome.is_opaque)
        bypass(&reply, WIRE__BYPASS__UNRECORDED, "accd cannot preprocess with these options");
    else if (compiler->manifest)
        add_manifest(&reply, compiler, &trace, build);
    if (outcome.expanded_clock && !reply.bypass)
        bypass(&reply, WIRE__BYPASS__CLOCK,
               "the source expands __DATE__, __TIME__ or __TIMESTAMP__");
    return reply;
}
