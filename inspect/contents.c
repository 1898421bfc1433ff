#include "inspect/contents.h"

#include "protocol/vendor_api.h"

struct contents contents_load(int64_t id)
{
    struct store *store = session_need_store();
    struct contents contents = {0};
    struct listing *listing = &contents.listing;
    if (!must(catalog_get(store, &lasting, id, listing)))
        fail("the entry has just been removed or updated; try again");
    if (!must(catalog_open(store, &lasting, listing, &contents.manifest, &contents.result)) ||
        (listing->is_recorded && (!must(recipe_load(store, &lasting, id, &contents.recipe)) ||
                                  !must(recipe_load_headers(store, &lasting, &contents.recipe)))))
        fail("the entry %s is damaged; run 'accdctl verify --repair'", listing->entry_name);
    if (contents.result->logs_have_folder_mark)
        vendor_api_replace_in_logs(&lasting, contents.result, PROGRAM_FOLDER_MARK,
                                   contents.recipe.job ? contents.recipe.program_folder : "");
    return contents;
}

output_list contents_sources(const struct contents *contents)
{
    const Wire__Job *job = contents->recipe.job;
    output_list sources = {0};
    for (size_t i = 0; job && i < job->n_sources + job->n_headers; i++) {
        const Wire__Source *source =
            i < job->n_sources ? job->sources[i] : job->headers[i - job->n_sources];
        const bool is_below_folder = i == 0 && *contents->recipe.program_folder && *source->name;
        PUSH(&lasting, sources, (struct output){source->name + is_below_folder, source->text});
    }
    return sources;
}

/* Text comes from the vendors' getters with its terminator. */
static blob as_text(blob data)
{
    return blob_of(data.data, strnlen(blob_string(data), data.len));
}

output_list contents_binaries(const struct contents *contents)
{
    static const struct {
        const char *getter, *name;
    } kinds[] = {
        {"GetCUBIN", "cubin"},       {"GetLinkedCubin", "cubin"}, {"GetCode", "code"},
        {"GetPTX", "ptx"},           {"GetLinkedPtx", "ptx"},     {"GetLTOIR", "ltoir"},
        {"GetLinkedLTOIR", "ltoir"}, {"GetNVVM", "nvvm"},         {"GetOptiXIR", "optixir"},
        {"GetTileIR", "tileir"},     {"GetBitcode", "bitcode"}};
    const Wire__Result *result = contents->result;
    output_list binaries = {0};
    if (result->module.len > 0)
        PUSH(&lasting, binaries, (struct output){"module", result->module});
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        for (size_t j = 0; j < result->n_answers; j++) {
            const Wire__Answer *answer = result->answers[j];
            const blob data = equals(kinds[i].name, "ptx") ? as_text(answer->data) : answer->data;
            if (equals(answer->function, kinds[i].getter) && data.len > 0)
                PUSH(&lasting, binaries, (struct output){kinds[i].name, data});
        }
    }
    return binaries;
}

const char *contents_log(const struct contents *contents)
{
    const Wire__Result *result = contents->result;
    struct text log = {.arena = &lasting};
    text_puts(&log, result->log);
    for (size_t i = 0; i < result->n_answers; i++) {
        const blob text = as_text(result->answers[i]->data);
        if (vendor_api_is_log(result->answers[i]) && text.len > 0)
            text_add(&log, text.data, text.len);
    }
    return text_string(&log);
}
