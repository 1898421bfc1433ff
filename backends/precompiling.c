#include "backends/precompiling.h"

#include "backends/job.h"
#include "backends/options.h"
#include "backends/precompiled.h"
#include "backends/replay.h"
#include "backends/shelf.h"
#include "backends/sibling.h"
#include "base/files.h"

struct making {
    struct arena *arena;
    const struct compiler *compiler;
    const struct scratch *scratch;
    const Wire__Request *request;
    const Wire__Wish *wish;
    const char *path;
    const char *record_path;
};

/* The prefix is a job like any other, so it gets a manifest, and is refused for the same reasons.
 */
static void make(const void *context, void *ret_is_made)
{
    const struct making *making = context;
    struct arena *arena = making->arena;
    Wire__Job job = *making->wish->job;
    Wire__Source source = *job.sources[0];
    source.name = arena_printf(arena, "%.*s" PRECOMPILED_PROGRAM_NAME,
                               (int)(basename(source.name) - source.name), source.name);
    source.text = making->wish->prefix_length
                      ? blob_of(source.text.data, making->wish->prefix_length)
                      : blob_of(" ", 1);
    job.sources = (Wire__Source *[]){&source};
    job.replay = &(Wire__Replay)WIRE__REPLAY__INIT;
    job.replay->has_program_name = true;
    Wire__Request request = *making->request;
    request.job = message_pack(arena, &job.base);

    Wire__Precompiled record = WIRE__PRECOMPILED__INIT;
    struct build build = {.arena = arena,
                          .scratch = making->scratch,
                          .request = &request,
                          .precompile_to = making->path,
                          .precompiled = &record};
    const Wire__Reply reply = job_run(making->compiler, &build);
    if (reply.origin || *reply.failure || reply.bypass)
        return;
    record.manifest = reply.manifest;
    record.made_in = (char *)making->scratch->root;
    const blob packed = message_pack(arena, &record.base);
    *(bool *)ret_is_made = file_write(making->record_path, packed.data, packed.len) == 0;
}

/* Leaves the digest zero if the compile fails. */
static void compile(const struct making *making, bool uses_precompiled, struct digest *ret)
{
    const struct backend *backend = making->compiler->backend;
    struct build build = {.arena = making->arena,
                          .scratch = making->scratch,
                          .request = making->request,
                          .log = {.arena = making->arena}};
    Wire__Job job = *making->wish->job;
    string_list options = options_of_job(build.arena, &job);
    for (const char *const *option = backend->precompiler->steadying_options; *option; option++)
        options_prepend(build.arena, &options, *option);
    if (uses_precompiled)
        backend->precompiler->add_options(build.arena, &options, making->path);
    job.options = (char **)options.items;
    job.n_options = options.count;
    options_sort(&build, &job);
    struct transcript transcript = {.arena = build.arena};
    if (job_enter_folder(&build) == 0 &&
        backend->replay(&build, &job, replay_program_name(&build, &job), &transcript) == 0)
        *ret = transcript_digest(&transcript);
}

static void compile_with(const void *making, void *ret)
{
    compile(making, true, ret);
}

static void compile_without(const void *making, void *ret)
{
    compile(making, false, ret);
}

/* Each step starts from the parent's state, as a worker does. */
static bool run_step(void (*step)(const void *, void *), const struct making *making, void *ret,
                     size_t size)
{
    return sibling_finish(sibling_start(step, making, size), ret, size);
}

void precompiling_run(struct arena *arena, const struct compiler *compiler,
                      const struct scratch *scratch, const Wire__Request *request,
                      const Wire__Wish *wish)
{
    const struct making making = {arena,
                                  compiler,
                                  scratch,
                                  request,
                                  wish,
                                  scratch_path(arena, scratch, "made.pch"),
                                  scratch_path(arena, scratch, "made.record")};
    struct digest key;
    memcpy(key.bytes, wish->key.data, DIGEST_SIZE);
    bool is_made;
    struct digest with;
    struct digest without;
    struct text record = {.arena = arena};
    if (shelf_begin_making(compiler->shelf, &key) &&
        run_step(make, &making, &is_made, sizeof is_made) && is_made &&
        run_step(compile_with, &making, &with, sizeof with) &&
        !digest_equals(&with, &(struct digest){0}, DIGEST_SIZE) &&
        run_step(compile_without, &making, &without, sizeof without) &&
        digest_equals(&with, without.bytes, DIGEST_SIZE) &&
        file_read(making.record_path, SIZE_MAX, &record) == 0)
        shelf_put(compiler->shelf, &key, making.path, blob_of(record.data, record.length));
}
