#include "cache/recipe.h"

#include "base/text.h"
#include "cache/packing.h"
#include "cache/sql.h"
#include "protocol/decode.h"
#include "protocol/frame.h"

enum { LABEL_LIMIT = 200 };
/* Numbers from wire.proto. */
enum { JOB_SOURCES = 1, JOB_HEADERS = 2, SOURCE_NAME = 1, SOURCE_TEXT = 2 };
enum { RESULT_SUCCEEDED = 1, RESULT_COMPILER = 5 };

static blob field_of(blob message, uint32_t wanted)
{
    uint32_t number;
    blob field;
    while (decode_next_field(&message, &number, &field))
        if (number == wanted)
            return field;
    return blob_of(NULL, 0);
}

/* Unpacks a job without copying its texts, which come first. */
static Wire__Job *view_job(struct arena *arena, blob packed)
{
    VECTOR(Wire__Source *) lists[JOB_HEADERS + 1] = {0};
    uint32_t number;
    blob field;
    for (blob rest = packed; decode_next_field(&rest, &number, &field) && number <= JOB_HEADERS;
         packed = rest) {
        Wire__Source source = WIRE__SOURCE__INIT;
        source.name = (char *)blob_copy(arena, field_of(field, SOURCE_NAME)).data;
        source.text = field_of(field, SOURCE_TEXT);
        PUSH(arena, lists[number], ARENA_CLONE(arena, source));
    }
    Wire__Job *job = message_unpack(arena, &wire__job__descriptor, packed);
    if (!job || job->n_sources > 0 || job->n_headers > 0)
        return NULL;
    job->sources = lists[JOB_SOURCES].items;
    job->n_sources = lists[JOB_SOURCES].count;
    job->headers = lists[JOB_HEADERS].items;
    job->n_headers = lists[JOB_HEADERS].count;
    return job;
}

static const char *arch_of(const Wire__Job *job)
{
    const char *arch = job->arch;
    for (size_t i = 0; job->replay && i < job->n_options; i++) {
        const char *option = job->options[i] + strspn(job->options[i], "- ");
        const size_t length = strcspn(option, "= ");
        if (!word_in("arch gpu-architecture offload-arch", option, length))
            continue;
        if (option[length])
            arch = option + length + 1;
        else if (i + 1 < job->n_options)
            arch = job->options[i + 1];
    }
    return arch;
}

static const char *shortened(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strnlen(text, LABEL_LIMIT));
}

struct label recipe_label(struct arena *arena, const Wire__Request *request,
                          const Wire__Reply *reply)
{
    const Wire__Job *job = view_job(arena, request->job);
    const char *name = job && job->n_sources > 0 ? job->sources[0]->name : "";
    /* The rest of the name is kept apart, since it may be new each time. */
    name += *request->program_folder && *name == '/';
    blob rest = reply->result;
    uint32_t first = 0;
    decode_next_field(&rest, &first, &(blob){0});
    const blob toolchain = blob_copy(arena, field_of(reply->result, RESULT_COMPILER));
    /* A field that is false is left out. */
    return (struct label){shortened(arena, name), shortened(arena, blob_string(toolchain)),
                          shortened(arena, job ? arch_of(job) : ""), first != RESULT_SUCCEEDED};
}

static blob digest_copy(struct arena *arena, struct digest digest)
{
    return blob_copy(arena, digest_blob(&digest));
}

bool recipe_of(struct arena *arena, const Wire__Request *request, struct recipe *ret)
{
    Wire__Job *job = view_job(arena, request->job);
    if (!job)
        return false;
    Stored__HeaderSet set = STORED__HEADER_SET__INIT;
    set.headers = ARENA_NEW(arena, Stored__Header *, job->n_headers);
    for (; set.n_headers < job->n_headers; set.n_headers++) {
        const Wire__Source *given = job->headers[set.n_headers];
        Stored__Header header = STORED__HEADER__INIT;
        header.name = given->name;
        header.digest = digest_copy(arena, parts_digest(PART_TEXT, given->text));
        set.headers[set.n_headers] = ARENA_CLONE(arena, header);
    }
    *ret = (struct recipe){request->toolchain, request->folder, request->program_folder, job,
                           .header_set = ARENA_CLONE(arena, set)};
    if (set.n_headers > 0)
        ret->headers = digest_copy(arena, parts_digest(PART_SET, message_pack(arena, &set.base)));
    return true;
}

static int64_t finish_as_number(struct hasher *hasher)
{
    const struct digest digest = hasher_finish(hasher);
    uint64_t number = 0;
    for (size_t i = 0; i < sizeof number; i++)
        number = number << 8 | digest.bytes[i];
    return (int64_t)number;
}

void recipe_pack(struct arena *arena, const struct recipe *recipe, Stored__Entry *entry)
{
    Wire__Job job = *recipe->job;
    job.n_headers = 0;
    Stored__Recipe record = STORED__RECIPE__INIT;
    record.toolchain = recipe->toolchain;
    record.job = message_pack(arena, &job.base);
    record.folder = (char *)recipe->folder;
    record.program_folder = (char *)recipe->program_folder;
    entry->recipe = packing_compress(arena, message_pack(arena, &record.base));
    entry->headers = recipe->headers;

    struct hasher hasher = hasher_start();
    for (size_t i = 0; i < job.n_sources; i++)
        hasher_add(&hasher, "source", job.sources[i]->text.data, job.sources[i]->text.len);
    entry->source_hash = finish_as_number(&hasher);
    hasher = hasher_start();
    hasher_add(&hasher, "job", record.job.data, record.job.len);
    hasher_add(&hasher, "headers", recipe->headers.data, recipe->headers.len);
    entry->job_hash = finish_as_number(&hasher);
}

int recipe_save_headers(struct store *store, const struct recipe *recipe)
{
    int r = recipe->headers.len > 0 ? parts_have(store, recipe->headers) : 1;
    if (r != 0)
        return r < 0 ? r : 0;
    const Stored__HeaderSet *set = recipe->header_set;
    for (size_t i = 0; i < set->n_headers && r == 0; i++)
        r = parts_add_text(store, set->headers[i]->digest, recipe->job->headers[i]->text);
    AUTO_ARENA struct arena arena = {0};
    return r < 0 ? r : parts_add_set(store, recipe->headers, message_pack(&arena, &set->base));
}

int recipe_load(struct store *store, struct arena *arena, int64_t id, struct recipe *ret)
{
    AUTO_CURSOR const struct cursor row = cursor_start(
        store,
        "SELECT checksum, key, headers, recipe FROM recipes JOIN entries USING (id) WHERE id = ?1",
        VALUES(NUMBER(id)));
    const int r = cursor_step(&row);
    if (r <= 0)
        return r;
    const blob headers = cursor_blob(&row, 2);
    const blob packed = cursor_blob(&row, 3);
    blob plain;
    if (!packing_is_intact(cursor_blob(&row, 0), cursor_blob(&row, 1), headers, packed) ||
        !packing_decompress(store->decompressor, arena, packed, REQUEST_SIZE_LIMIT, &plain))
        return 0;
    const Stored__Recipe *record = decode_in_place(arena, &stored__recipe__descriptor, plain, 0);
    Wire__Job *job = record ? decode_in_place(arena, &wire__job__descriptor, record->job, 0) : NULL;
    if (job)
        *ret = (struct recipe){record->toolchain, record->folder, record->program_folder, job,
                               headers.len > 0 ? blob_copy(arena, headers) : blob_of(NULL, 0)};
    return job != NULL;
}

int recipe_load_headers(struct store *store, struct arena *arena, struct recipe *recipe)
{
    Stored__HeaderSet *set = NULL;
    int r = parts_load_set(store, arena, recipe->headers, &set);
    if (r <= 0)
        return r;
    Wire__Source **headers = ARENA_NEW(arena, Wire__Source *, set->n_headers);
    size_t total = 0;
    for (size_t i = 0; i < set->n_headers; i++) {
        Wire__Source header = WIRE__SOURCE__INIT;
        header.name = set->headers[i]->name;
        if ((r = parts_load(store, arena, PART_TEXT, set->headers[i]->digest, &header.text)) <= 0)
            return r;
        if ((total += header.text.len) > JOB_SIZE_LIMIT)
            return 0;
        headers[i] = ARENA_CLONE(arena, header);
    }
    recipe->job->headers = headers;
    recipe->job->n_headers = set->n_headers;
    return 1;
}

const char *recipe_describe_binding(struct arena *arena, const Wire__Binding *binding)
{
    return arena_printf(arena, "%s=%s%s%s", binding->routine, binding->target,
                        *binding->device_types ? "@" : "", binding->device_types);
}

const char *recipe_describe_call(const Wire__Job *job)
{
    if (job->device_link)
        return job->device_link->only_checks ? "accd-cc's check of bindings" : "a device link";
    if (job->replay && job->replay->n_input_types > 0)
        return job->replay->completes ? "an intercepted link" : "an input of an intercepted link";
    if (job->replay)
        return job->replay->has_flow_callback ? "an intercepted compile with a flow callback"
                                              : "an intercepted compile";
    return job->format == WIRE__FORMAT__PTX      ? "a compile to PTX"
           : job->format == WIRE__FORMAT__LTO_IR ? "a compile to LTO IR"
                                                 : "a compile to a module";
}
