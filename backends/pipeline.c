#include "backends/pipeline.h"

#include "backends/diagnosis.h"
#include "backends/headers.h"
#include "backends/options.h"
#include "directives/listing.h"

struct pipeline {
    const struct backend *backend;
    struct build *build;
    struct lowering lowering;
    bool expanded_clock;
};

static bool refuse(struct build *build, const char *place, const char *reason)
{
    text_printf(&build->log, "%s: error: %s\n", place, reason);
    return false;
}

/* Starts the text with the user's name for it, and evens out what editors do to it. */
static bool read_source(struct build *build, const Wire__Source *given, struct source *ret)
{
    struct arena *arena = build->arena;
    const char *text = lexer_even_out(arena, blob_string(given->text), given->text.len);
    if (!text)
        return refuse(build, given->name, LEXER_NOT_TEXT);
    *ret = (struct source){
        given->name,
        arena_printf(arena, "#line 1 %s\n%s\n", string_literal(arena, given->name), text),
        ends_with(given->name, ".c")};
    return true;
}

static bool expand_pragmas(struct pipeline *pipeline, const struct source *source,
                           struct preprocessed *preprocessed)
{
    struct build *build = pipeline->build;
    struct text options = {.arena = build->arena};
    FOR_EACH(option, build->preprocessor_options)
        if (!starts_with(*option, "-I"))
            text_printf(&options, "%s ", *option);
    const char *probe = macros_probe(build->arena, preprocessed, text_string(&options));
    if (!probe)
        return true;
    /* Any warning has been given once already. */
    struct build quiet = *build;
    quiet.log = (struct text){.arena = build->arena};
    struct preprocessed output;
    const bool has_output = pipeline->backend->preprocess(
        &quiet, &(struct source){source->name, probe, source->is_c}, &output);
    build->trouble = quiet.trouble;
    if (has_output && (preprocessed->text = macros_apply(build->arena, preprocessed, output.text)))
        return true;
    refuse(build, source->name, "cannot expand the macros in the directives of this source");
    text_puts(&build->log, text_string(&quiet.log));
    return false;
}

static bool add_source(struct pipeline *pipeline, const Wire__Source *given)
{
    struct build *build = pipeline->build;
    struct source source;
    struct preprocessed preprocessed = {0};
    const time_t started = time(NULL);
    if (!read_source(build, given, &source) ||
        !pipeline->backend->preprocess(build, &source, &preprocessed) ||
        (!build->is_opencl && !expand_pragmas(pipeline, &source, &preprocessed)))
        return false;
    pipeline->expanded_clock |= diagnosis_shows_clock(preprocessed.text, started);
    preprocessed.text = headers_hide_folders(build, preprocessed.text);
    /* Lowering sets it for the other languages. */
    const char *lowered = build->format == WIRE__FORMAT__SOURCE ? preprocessed.text : source.text;
    PUSH(build->arena, pipeline->lowering.sources,
         (struct lower_source){source.name, source.is_c, preprocessed,
                               build->is_opencl ? lowered : NULL});
    return true;
}

static const char *compile_survey(void *context, const struct lower_source *source,
                                  size_t *ret_size)
{
    const struct pipeline *pipeline = context;
    /* Warnings are about the missing bodies, and would be errors under -Werror. */
    struct build quiet = *pipeline->build;
    quiet.log = (struct text){.arena = quiet.arena};
    quiet.options = (string_list){0};
    FOR_EACH(option, pipeline->build->options)
        if (!starts_with_any(*option, STRINGS("-W", "--warning-as-error")))
            PUSH(quiet.arena, quiet.options, *option);
    blob output;
    if (pipeline->backend->compile_symbols(&quiet, source, &output)) {
        *ret_size = output.len;
        return blob_string(output);
    }
    pipeline->build->trouble = quiet.trouble;
    text_puts(&pipeline->build->log, text_string(&quiet.log));
    return NULL;
}

static bool compile(struct pipeline *pipeline, blob *ret)
{
    struct build *build = pipeline->build;
    struct lowering *lowering = &pipeline->lowering;
    if (build->format == WIRE__FORMAT__SOURCE) {
        const char *text = listing_of(lowering);
        *ret = blob_of(text, strlen(text));
        return true;
    }
    FOR_EACH(name, lowering->own_builtins)
        PUSH(build->arena, build->options, arena_printf(build->arena, "-fno-builtin-%s", *name));
    struct text earlier = build->log;
    build->log = (struct text){.arena = build->arena};
    const bool succeeded =
        pipeline->backend->compile(build, lowering->sources.items, lowering->sources.count, ret);
    /* Our explanation goes before the compiler's, which speaks of generated code. */
    const char *compiler_log = text_string(&build->log);
    build->log = earlier;
    if (!succeeded && !build->is_opencl)
        lower_explain_failure(lowering, compiler_log);
    text_puts(&build->log, compiler_log);
    if (succeeded && ret->len == 0)
        return refuse(build, "accd",
                      "the compiler made no module; an option has changed its output");
    return succeeded;
}

static bool build_module(struct pipeline *pipeline, const Wire__Job *job, blob *ret)
{
    struct build *build = pipeline->build;
    struct lowering *lowering = &pipeline->lowering;
    build->format = job->format;
    if (!target_parse(build->arena, job->arch, &build->target) || job->n_sources == 0 ||
        (unsigned)job->format > WIRE__FORMAT__SOURCE)
        return refuse(build, "accd", "the request is malformed");
    const char *problem = options_sort(build, job);
    if (problem)
        return refuse(build, "accd", problem);
    if (!headers_install(build, job))
        return false;
    for (size_t i = 0; i < job->n_sources; i++)
        if (!add_source(pipeline, job->sources[i]))
            return false;
    for (size_t i = 0; i < job->n_bindings; i++)
        PUSH(build->arena, lowering->bindings,
             (struct requested_binding){job->bindings[i]->routine, job->bindings[i]->target,
                                        job->bindings[i]->device_types});
    lowering->target = build->target;
    lowering->compile_survey = compile_survey;
    lowering->context = pipeline;
    lowering->extension = build->extension;
    lowering->is_relocatable = job->n_sources == 1 && options_make_relocatable(build);
    return (build->is_opencl || lower(lowering)) && compile(pipeline, ret);
}

static void add_candidates(struct arena *arena, const struct lowered_routine *lowered,
                           Wire__Routine *routine)
{
    routine->candidates = ARENA_NEW(arena, Wire__Candidate *, lowered->candidates.count);
    FOR_EACH(offered, lowered->candidates) {
        Wire__Candidate *candidate = ARENA_NEW(arena, Wire__Candidate, 1);
        wire__candidate__init(candidate);
        candidate->name = (char *)offered->name;
        candidate->file = (char *)offered->place.file;
        candidate->line = offered->place.line;
        candidate->clause = (char *)offered->clause;
        candidate->score = offered->score;
        candidate->loss = (char *)offered->loss;
        routine->candidates[routine->n_candidates++] = candidate;
    }
}

static void add_routines(const struct lowering *lowering, Wire__Result *result)
{
    result->routines = ARENA_NEW(lowering->arena, Wire__Routine *, lowering->routines.count);
    FOR_EACH(lowered, lowering->routines) {
        Wire__Routine *routine = ARENA_NEW(lowering->arena, Wire__Routine, 1);
        wire__routine__init(routine);
        routine->name = (char *)lowered->name;
        routine->signature = (char *)lowered->signature;
        routine->is_left_out = lowered->is_left_out;
        routine->file = (char *)lowered->place.file;
        routine->line = lowered->place.line;
        routine->level = (char *)lowered->level;
        routine->target = (char *)lowered->target;
        routine->clause = (char *)lowered->clause;
        add_candidates(lowering->arena, lowered, routine);
        result->routines[result->n_routines++] = routine;
    }
}

struct pipeline_outcome pipeline_run(const struct backend *backend, struct build *build,
                                     const Wire__Job *job)
{
    build->log = (struct text){.arena = build->arena};
    struct pipeline pipeline = {backend, build, {.arena = build->arena, .log = &build->log}, false};
    Wire__Result result = WIRE__RESULT__INIT;
    blob module = {0};
    result.succeeded = build_module(&pipeline, job, &module);
    result.log = (char *)headers_hide_folders(build, text_string(&build->log));
    if (result.succeeded) {
        result.module = module;
        add_routines(&pipeline.lowering, &result);
    } else if (!build->trouble) {
        build->trouble = diagnosis_find_trouble(build->arena, result.log);
    }
    lower_release(&pipeline.lowering);
    return (struct pipeline_outcome){result, pipeline.expanded_clock};
}
