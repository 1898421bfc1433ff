#include "backends/program_folder.h"

#include "backends/options.h"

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

bool program_folder_shows_text(const char *preprocessed, const char *text)
{
    for (const char *at = preprocessed; (at = strstr(at, text)); at++) {
        const char *line = at;
        while (line > preprocessed && line[-1] != '\n')
            line--;
        if (!starts_with(line, "#line ") && !starts_with(line, "# "))
            return true;
    }
    return false;
}

bool program_folder_reaches_source(const struct build *build, const Wire__Job *job,
                                   const char *preprocessed)
{
    const char *folder = build->request->program_folder;
    /* A name that needs escaping would not be found as it is. */
    for (const char *c = folder; *c; c++)
        if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
            return true;
    return request_mentions(job, folder) || options_may_embed_folder(build) ||
           strstr(preprocessed, "__builtin_source_location") ||
           program_folder_shows_text(preprocessed, folder);
}

bool program_folder_reaches_answers(const char *folder, const struct transcript *transcript)
{
    /* A log may name the folder, unless it also has what stands for that in a stored log. */
    FOR_EACH(answer, transcript->answers)
        if (blob_has((*answer)->data, vendor_api_is_log(*answer) ? PROGRAM_FOLDER_MARK : folder))
            return true;
    return false;
}

struct digest program_folder_compile_blind(const struct backend *backend, struct build build,
                                           Wire__Job job, const char *name)
{
    string_list options = options_of_job(build.arena, &job);
    PUSH(build.arena, options, "-D" FILE_BUILTIN "()=((const char*)clock64())");
    job.options = (char **)options.items;
    job.n_options = options.count;
    build.log = (struct text){.arena = build.arena};
    struct transcript blind = {.arena = build.arena};
    return backend->replay(&build, &job, name, &blind) == 0 ? transcript_digest(&blind)
                                                            : (struct digest){0};
}
