#include "backends/precompiled.h"

#include <fcntl.h>

#include "backends/options.h"
#include "backends/prefix.h"
#include "backends/recorder.h"
#include "backends/shelf.h"
#include "base/files.h"
#include "cache/manifest.h"
#include "protocol/stamps.h"

struct search {
    struct digest key;
    size_t prefix_length;
    size_t slot;
    int fd;
    const Wire__Precompiled *record;
    Wire__Manifest *manifest;
};

/* The part of the name that the request's key covers. */
static const char *short_name(const struct build *build, const struct rtc_run *run)
{
    return run->program_name ? run->program_name + strlen(build->request->program_folder) : "";
}

static struct digest key_for(const struct build *build, const struct rtc_run *run, size_t prefix)
{
    struct hasher hasher = hasher_start();
    hasher_add(&hasher, "prefix", run->text, prefix);
    const char *name = short_name(build, run);
    hasher_add(&hasher, "folder", name, (size_t)(basename(name) - name));
    hasher_add_number(&hasher, "has folder", *build->request->program_folder != '\0');
    FOR_EACH(option, run->options)
        hasher_add_string(&hasher, "option", *option);
    for (size_t i = 0; run->job && i < run->job->n_headers; i++) {
        const Wire__Source *header = run->job->headers[i];
        hasher_add_string(&hasher, "header", header->name);
        hasher_add(&hasher, "text", header->text.data, header->text.len);
    }
    return hasher_finish(&hasher);
}

/* An #include of the program's own name does not go to the file system. */
static bool hides_a_header(const char *name, const struct rtc_run *run,
                           const Wire__Manifest *manifest)
{
    bool hides = false;
    for (size_t i = 0; i < manifest->n_inputs; i++)
        hides |= manifest->inputs[i]->kind == WIRE__INPUT__KIND__CONTENT &&
                 equals(basename(manifest->inputs[i]->path), name);
    for (size_t i = 0; run->job && i < run->job->n_headers; i++)
        hides |= equals(basename(run->job->headers[i]->name), name);
    return hides;
}

/* Equal content is not enough, since #pragma once has remembered which files they were. */
static bool is_current(const struct build *build, const struct rtc_run *run,
                       Wire__Manifest *manifest)
{
    const Wire__Request *request = build->request;
    return (!*manifest->folder ||
            equals(manifest->folder, stamps_folder_scope(build->arena, request))) &&
           !hides_a_header(basename(short_name(build, run)), run, manifest) &&
           stamps_match_beside_program(request->program_folder, manifest) &&
           stamps_match(AT_FDCWD, manifest) &&
           (manifest_is_settled(manifest) ||
            manifest_verify(build->arena, AT_FDCWD, manifest) != MANIFEST_STALE);
}

static bool search_shelf(const struct build *build, const struct rtc_run *run,
                         struct search *search)
{
    for (search->slot = 0; search->slot < SHELF_SLOTS; search->slot++) {
        struct shelf_item item;
        if (!shelf_borrow(build->arena, build->shelf, search->slot, &search->key, &item))
            continue;
        search->fd = item.fd;
        search->record = message_unpack(build->arena, &wire__precompiled__descriptor, item.record);
        search->manifest = search->record
                               ? message_unpack(build->arena, &wire__manifest__descriptor,
                                                search->record->manifest)
                               : NULL;
        if (search->manifest && is_current(build, run, search->manifest))
            return true;
        close(item.fd);
    }
    return false;
}

/* Returns false if no precompiled header may serve this run. */
static bool look_up(const struct build *build, const struct rtc_run *run, struct search *ret)
{
    if (!build->shelf || !options_suit_precompiled(build))
        return false;
    *ret = (struct search){0};
    if (build->precompiler->covers_includes ? !(ret->prefix_length = prefix_length(run->text))
                                            : options_force_includes(build))
        return false;
    ret->key = key_for(build, run, ret->prefix_length);
    /* The check's own file calls are not the compile's. */
    accd_recorder_log_to(NULL);
    if (!search_shelf(build, run, ret))
        ret->record = NULL;
    accd_recorder_log_to(build->trace_log);
    return true;
}

const Wire__Precompiled *precompiled_find(const struct build *build, const struct rtc_run *run)
{
    struct search search;
    if (!look_up(build, run, &search) || !search.record)
        return NULL;
    close(search.fd);
    return search.record;
}

static void wish(const struct build *build, const struct rtc_run *run, const struct search *search)
{
    Wire__Replay replay = WIRE__REPLAY__INIT;
    replay.has_program_name = true;
    Wire__Source source = WIRE__SOURCE__INIT;
    source.name = (char *)short_name(build, run);
    source.text = blob_of(run->text, strlen(run->text));
    Wire__Job job = WIRE__JOB__INIT;
    job.replay = &replay;
    if (run->job)
        job = *run->job;
    job.sources = (Wire__Source *[]){&source};
    job.n_sources = 1;
    job.options = (char **)run->options.items;
    job.n_options = run->options.count;

    Wire__Wish one = WIRE__WISH__INIT;
    one.key = blob_of(search->key.bytes, DIGEST_SIZE);
    one.job = &job;
    one.prefix_length = search->prefix_length;
    Wire__Wishes wishes = WIRE__WISHES__INIT;
    wishes.wishes = (Wire__Wish *[]){&one};
    wishes.n_wishes = 1;
    const blob packed = message_pack(build->arena, &wishes.base);
    fd_write_all(build->wishes_fd, packed.data, packed.len);
}

/* A failure, or a log that speaks of the precompiled header, may not be what the user would get. */
static bool run_with(const struct rtc *rtc, const struct build *build, struct rtc_run *run, int fd)
{
    /* The recorder cannot follow a descriptor's path, and ignores the scratch folder. */
    const char *link =
        scratch_path(build->arena, build->scratch, arena_printf(build->arena, "%d.pch", getpid()));
    unlink(link);
    if (symlink(arena_printf(build->arena, "/proc/self/fd/%d", fd), link) < 0)
        return false;
    struct build attempt = *build;
    struct transcript transcript = {.arena = build->arena};
    struct rtc_run faster = *run;
    faster.transcript = run->transcript ? &transcript : NULL;
    build->precompiler->add_options(build->arena, &faster.options, link);
    if (!rtc_run(rtc, &attempt, &faster))
        return false;
    for (const char *const *sign = build->precompiler->signs_in_log; *sign; sign++)
        if (strstr(faster.log, *sign))
            return false;
    if (run->transcript)
        *run->transcript = transcript;
    run->status = faster.status;
    run->log = faster.log;
    run->output = faster.output;
    return true;
}

bool precompiled_run(const struct rtc *rtc, struct build *build, struct rtc_run *run)
{
    struct search search;
    if (!look_up(build, run, &search))
        return rtc_run(rtc, build, run);
    if (search.record) {
        AUTO_CLOSE const int fd = search.fd;
        shelf_note_use(build->shelf, search.slot);
        if (!run_with(rtc, build, run, fd))
            return rtc_run(rtc, build, run);
        build->inherited = search.manifest;
        build->inherited_made_in = search.record->made_in;
        return true;
    }
    if (!rtc_run(rtc, build, run))
        return false;
    if (shelf_note_lack(build->shelf, &search.key))
        wish(build, run, &search);
    return true;
}
