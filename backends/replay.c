#include "backends/replay.h"

#include <stdio.h>
#include <sys/stat.h>

#include "backends/diagnosis.h"
#include "backends/options.h"

static bool has_printed(void)
{
    struct stat output;
    fflush(NULL);
    return fstat(STDOUT_FILENO, &output) == 0 && output.st_size > 0;
}

static bool blob_has(blob data, const char *text)
{
    return data.len > 0 && memmem(data.data, data.len, text, strlen(text));
}

static bool request_mentions(const Wire__Job *job, const char *folder)
{
    bool found = blob_has(job->sources[0]->text, folder);
    for (size_t i = 0; i < job->n_headers; i++)
        found |= blob_has(job->headers[i]->text, folder) || strstr(job->headers[i]->name, folder);
    for (size_t i = 0; i < job->n_options; i++)
        found |= strstr(job->options[i], folder) != NULL;
    return found;
}

/* The program's name can reach the code only as __FILE__ and its kin, which the preprocessor has
 * expanded, through a built-in function, or through an option. Files are judged by the trace. */
static bool code_depends_on(const char *folder, const char *preprocessed, const struct build *build,
                            const struct transcript *transcript)
{
    /* A name that needs escaping would not be found as it is. */
    for (const char *c = folder; *c; c++)
        if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
            return true;
    if (options_may_embed_folder(build) || strstr(preprocessed, "__builtin_source_location"))
        return true;
    for (const char *at = preprocessed; (at = strstr(at, folder)); at++) {
        const char *line = at;
        while (line > preprocessed && line[-1] != '\n')
            line--;
        if (!starts_with(line, "#line ") && !starts_with(line, "# "))
            return true;
    }
    FOR_EACH(answer, transcript->answers)
        if (!vendor_api_is_log(*answer) && blob_has((*answer)->data, folder))
            return true;
    return false;
}

/* NVRTC may end internal names with a hash of the time and the process id, as in _2cd5cb68_8715. */
static blob without_time_in_names(struct arena *arena, blob code)
{
    enum { HASH_LENGTH = 8 };
    const char *process = arena_printf(arena, "_%d", getpid());
    code = blob_copy(arena, code);
    const uint8_t *end = code.data + code.len;
    for (uint8_t *at = code.data; (at = memmem(at, (size_t)(end - at), process, strlen(process)));
         at++)
        if (at - code.data > HASH_LENGTH && at[-HASH_LENGTH - 1] == '_')
            memset(at - HASH_LENGTH, '0', HASH_LENGTH);
    return code;
}

/* libcu++ has __builtin_FILE() in default arguments that few kernels use. If the code is the same
 * when its value is known only at run time, no value of it can matter. */
static bool code_uses_file_builtin(const struct backend *backend, struct build build, Wire__Job job,
                                   const char *name, const struct transcript *real)
{
    string_list options = options_of_job(build.arena, &job);
    PUSH(build.arena, options, "-D__builtin_FILE()=((const char*)clock64())");
    job.options = (char **)options.items;
    job.n_options = options.count;
    build.log = (struct text){.arena = build.arena};
    struct transcript blind = {.arena = build.arena};
    bool differs = backend->replay(&build, &job, name, &blind) != 0 ||
                   blind.answers.count != real->answers.count;
    for (size_t i = 0; !differs && i < blind.answers.count; i++)
        differs = !blob_equals(without_time_in_names(build.arena, blind.answers.items[i]->data),
                               without_time_in_names(build.arena, real->answers.items[i]->data));
    return differs;
}

static bool logs_have(const struct transcript *transcript, const char *text)
{
    FOR_EACH(answer, transcript->answers)
        if (vendor_api_is_log(*answer) && blob_has((*answer)->data, text))
            return true;
    return false;
}

struct pipeline_outcome replay_run(const struct backend *backend, struct build *build,
                                   const Wire__Job *job, const char *program_folder)
{
    struct arena *arena = build->arena;
    struct pipeline_outcome outcome = {WIRE__RESULT__INIT};
    build->log = (struct text){.arena = arena};
    if (!backend->replay || (backend->expand && job->n_sources != 1)) {
        build->trouble = "the request is malformed";
        return outcome;
    }
    options_sort(build, job);
    const char *name = NULL;
    if (backend->expand && job->replay->has_program_name)
        name = arena_printf(arena, "%s%s", program_folder, job->sources[0]->name);

    const time_t started = time(NULL);
    struct transcript transcript = {.arena = arena};
    outcome.result.status = backend->replay(build, job, name, &transcript);
    outcome.result.succeeded = outcome.result.status == 0;
    outcome.has_printed = has_printed();
    if (!outcome.result.succeeded && !build->trouble)
        build->trouble = diagnosis_find_trouble(arena, text_string(&build->log));
    if (build->trouble)
        return outcome;

    /* A source that does not even preprocess has failed for that reason. */
    const char *preprocessed = backend->expand ? backend->expand(build, job, name) : "";
    outcome.is_opaque = !preprocessed && outcome.result.succeeded;
    outcome.expanded_clock = preprocessed && diagnosis_shows_clock(preprocessed, started);
    outcome.needs_program_folder =
        *program_folder && (!preprocessed || request_mentions(job, program_folder) ||
                            logs_have(&transcript, PROGRAM_FOLDER_MARK) ||
                            code_depends_on(program_folder, preprocessed, build, &transcript) ||
                            (strstr(preprocessed, "__builtin_FILE") &&
                             code_uses_file_builtin(backend, *build, *job, name, &transcript)));
    outcome.result.answers = transcript.answers.items;
    outcome.result.n_answers = transcript.answers.count;
    /* hiprtc names its temporary folder, which is normally right below /tmp. */
    vendor_api_replace_in_logs(arena, &outcome.result, build->scratch->folder, "/tmp");
    /* A log may name the program in any folder, and the client puts in its own. */
    outcome.result.logs_have_folder_mark = *program_folder && !outcome.needs_program_folder;
    if (outcome.result.logs_have_folder_mark)
        vendor_api_replace_in_logs(arena, &outcome.result,
                                   arena_printf(arena, "%s/", program_folder),
                                   PROGRAM_FOLDER_MARK "/");
    outcome.result.flow_calls = transcript.flow_calls;
    return outcome;
}
