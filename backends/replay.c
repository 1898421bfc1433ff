#include "backends/replay.h"

#include <stdio.h>
#include <sys/stat.h>

#include "backends/diagnosis.h"
#include "backends/options.h"
#include "backends/precompiled.h"
#include "backends/program_folder.h"
#include "backends/sibling.h"

struct call {
    const struct backend *backend;
    struct build *build;
    const Wire__Job *job;
    const char *name;
    time_t started;
};

/* What the preprocessed source tells. It is learnt beside the compile, so that it takes no time. */
struct findings {
    bool is_preprocessed;
    bool expanded_clock;
    bool shows_folder;
    bool has_blind_answers;
    struct digest blind_answers;
};

static bool has_printed(void)
{
    struct stat output;
    fflush(NULL);
    return fstat(STDOUT_FILENO, &output) == 0 && output.st_size > 0;
}

static const char *read_source(const struct call *call, struct findings *ret)
{
    const char *text = call->backend->expand(call->build, call->job, call->name);
    ret->is_preprocessed = text != NULL;
    ret->expanded_clock = text && diagnosis_shows_clock(text, call->started);
    ret->shows_folder = *call->build->request->program_folder &&
                        (!text || program_folder_reaches_source(call->build, call->job, text));
    return text;
}

static void examine(const void *context, void *ret)
{
    const struct call *call = context;
    struct findings *findings = ret;
    const char *text = read_source(call, findings);
    findings->has_blind_answers = *call->build->request->program_folder &&
                                  !findings->shows_folder && strstr(text, FILE_BUILTIN);
    if (findings->has_blind_answers)
        findings->blind_answers =
            program_folder_compile_blind(call->backend, *call->build, *call->job, call->name);
}

static struct pipeline_outcome precompile(const struct call *call)
{
    struct build *build = call->build;
    struct findings findings = {0};
    const char *text = read_source(call, &findings);
    if (!text || program_folder_shows_text(text, PRECOMPILED_PROGRAM_NAME) ||
        !call->backend->precompiler->make(build, call->job, call->name)) {
        build->trouble = "the prefix cannot be precompiled";
        return (struct pipeline_outcome){WIRE__RESULT__INIT};
    }
    build->precompiled->prefix_length = call->job->sources[0]->text.len;
    build->precompiled->shows_folder = findings.shows_folder;
    build->precompiled->has_file_builtin = strstr(text, FILE_BUILTIN) != NULL;
    return (struct pipeline_outcome){WIRE__RESULT__INIT, .expanded_clock = findings.expanded_clock,
                                     .has_printed = has_printed(),
                                     .needs_program_folder = findings.shows_folder};
}

static bool needs_folder(const char *folder, const struct findings *findings,
                         const struct transcript *transcript)
{
    if (!findings->is_preprocessed || findings->shows_folder ||
        program_folder_reaches_answers(folder, transcript))
        return true;
    if (!findings->has_blind_answers)
        return false;
    const struct digest answers = transcript_digest(transcript);
    return !digest_equals(&answers, findings->blind_answers.bytes, DIGEST_SIZE);
}

const char *replay_program_name(const struct build *build, const Wire__Job *job)
{
    return job->replay->has_program_name
               ? arena_printf(build->arena, "%s%s", build->request->program_folder,
                              job->sources[0]->name)
               : NULL;
}

struct pipeline_outcome replay_run(const struct backend *backend, struct build *build,
                                   const Wire__Job *job)
{
    struct arena *arena = build->arena;
    const char *folder = build->request->program_folder;
    struct pipeline_outcome outcome = {WIRE__RESULT__INIT};
    build->log = (struct text){.arena = arena};
    if (!backend->replay || (backend->expand && job->n_sources != 1)) {
        build->trouble = "the request is malformed";
        return outcome;
    }
    options_sort(build, job);
    const struct call call = {backend, build, job,
                              backend->expand ? replay_program_name(build, job) : NULL, time(NULL)};
    if (build->precompile_to)
        return precompile(&call);

    struct findings findings = {.is_preprocessed = !backend->expand};
    const struct sibling examiner =
        backend->expand ? sibling_start(examine, &call, sizeof findings) : (struct sibling){-1};
    struct transcript transcript = {.arena = arena};
    outcome.result.status = backend->replay(build, job, call.name, &transcript);
    outcome.result.succeeded = outcome.result.status == 0;
    outcome.has_printed = has_printed();
    const bool is_examined =
        !backend->expand || sibling_finish(examiner, &findings, sizeof findings);
    if (!outcome.result.succeeded && !build->trouble)
        build->trouble = diagnosis_find_trouble(arena, text_string(&build->log));
    if (build->trouble)
        return outcome;

    /* A source that does not even preprocess has failed for that reason. */
    outcome.is_opaque = !is_examined || (!findings.is_preprocessed && outcome.result.succeeded);
    outcome.expanded_clock = findings.expanded_clock;
    outcome.needs_program_folder = *folder && needs_folder(folder, &findings, &transcript);
    outcome.result.answers = transcript.answers.items;
    outcome.result.n_answers = transcript.answers.count;
    /* hiprtc names its temporary folder, which is normally right below /tmp. */
    vendor_api_replace_in_logs(arena, &outcome.result, build->scratch->folder, "/tmp");
    /* A log may name the program in any folder, and the client puts in its own. */
    outcome.result.logs_have_folder_mark = *folder && !outcome.needs_program_folder;
    if (outcome.result.logs_have_folder_mark)
        vendor_api_replace_in_logs(arena, &outcome.result, arena_printf(arena, "%s/", folder),
                                   PROGRAM_FOLDER_MARK "/");
    outcome.result.flow_calls = transcript.flow_calls;
    return outcome;
}
