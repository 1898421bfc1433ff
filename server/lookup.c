#include "server/lookup.h"

#include <fcntl.h>

#include "cache/key.h"
#include "cache/manifest.h"
#include "protocol/stamps.h"

/* Hashing or decompressing more than this would hold up other clients' hits. */
enum { LOOP_BYTE_LIMIT = 256 * 1024 };

static bool find_latest(struct storage *storage, const struct digest *key, const char *folder,
                        struct entry *ret)
{
    return storage->reader &&
           storage_check(storage, store_list(storage->reader, key, folder, ret, 1)) > 0;
}

bool lookup_quickly(struct storage *storage, struct arena *arena, const Wire__Request *request,
                    const Wire__Compiler *compiler, struct entry *ret)
{
    if (request->job.len > LOOP_BYTE_LIMIT)
        return false;
    const struct digest key = key_for_job(compiler, request->job);
    if (!find_latest(storage, &key, stamps_folder_scope(arena, request), ret) || !ret->settled)
        return false;
    if (recent_load(&storage->recent, &key, ret))
        return true;
    if (ret->size > LOOP_BYTE_LIMIT ||
        storage_check(storage, store_load(storage->reader, arena, &key, ret)) <= 0)
        return false;
    recent_add(&storage->recent, &key, ret);
    return true;
}

void lookup_keep_hit(const struct lookup *lookup)
{
    if (lookup->entry.settled && !lookup->is_restamped &&
        lookup->request->job.len <= LOOP_BYTE_LIMIT)
        recent_add(&lookup->storage->recent, &lookup->key, &lookup->entry);
}

bool lookup_is_outdated(const struct lookup *lookup)
{
    struct entry latest;
    return find_latest(lookup->storage, &lookup->key,
                       stamps_folder_scope(lookup->arena, lookup->request), &latest) &&
           latest.checked_ns > lookup->latest_checked_ns;
}

static const Wire__Compiler *verify_compiler(struct lookup *lookup)
{
    struct arena *arena = lookup->arena;
    Wire__Compiler *compiler = message_unpack(arena, &wire__compiler__descriptor, lookup->record);
    Wire__Manifest *manifest =
        message_unpack(arena, &wire__manifest__descriptor, compiler->manifest);
    /* Any new stamp calls for a new warm parent, whose probe tells whether the identity has
     * changed. What is left to check by content are files that were too new to be trusted. */
    const enum manifest_state state = stamps_match(AT_FDCWD, manifest)
                                          ? manifest_verify(arena, AT_FDCWD, manifest)
                                          : MANIFEST_STALE;
    if (state == MANIFEST_RESTAMPED) {
        compiler->manifest = message_pack(arena, &manifest->base);
        lookup->restamped_record = message_pack(arena, &compiler->base);
    }
    return state == MANIFEST_STALE ? NULL : compiler;
}

/* An imported entry's folders have blank stamps, so each hit would look for every absent name. */
static void stamp_absences(struct arena *arena, int folder_fd, const Wire__Manifest *manifest)
{
    for (size_t i = 0; i < manifest->n_inputs; i++) {
        Wire__Input *input = manifest->inputs[i];
        if (input->kind == WIRE__INPUT__KIND__ABSENT && input->stamp && input->stamp->inode == 0)
            manifest_stamp_absence(arena, folder_fd, input);
    }
}

static bool try_entry(struct lookup *lookup, struct store *store, int folder_fd, struct entry entry)
{
    AUTO_ARENA struct arena arena = {0};
    struct storage *storage = lookup->storage;
    const int loaded = storage_check(storage, store_load(store, &arena, &lookup->key, &entry));
    Wire__Manifest *manifest =
        loaded > 0 ? message_unpack(&arena, &wire__manifest__descriptor, entry.manifest) : NULL;
    if (!manifest && loaded >= 0 &&
        storage_check(storage, store_remove(store, &entry.id, 1, CAUSE(DAMAGED))) > 0)
        counters_add(storage->counters, COUNTER_damaged, 1);
    const enum manifest_state state =
        manifest && stamps_match_beside_program(lookup->request->program_folder, manifest)
            ? manifest_verify(&arena, folder_fd, manifest)
            : MANIFEST_STALE;
    if (state == MANIFEST_STALE)
        return false;

    if (state == MANIFEST_RESTAMPED)
        stamp_absences(&arena, folder_fd, manifest);
    /* Either write makes this the entry that the next quick lookup offers. */
    if (state == MANIFEST_RESTAMPED)
        storage_count_evictions(
            storage, store_restamp(store, &lookup->key, &entry.id, manifest, storage->max_size));
    else if (entry.checked_ns != lookup->latest_checked_ns)
        storage_check(storage, store_mark_checked(store, entry.id));
    lookup->entry = entry;
    lookup->is_restamped = state == MANIFEST_RESTAMPED;
    if (lookup->is_restamped)
        lookup->entry.manifest = message_pack(lookup->arena, &manifest->base);
    arena_adopt(lookup->arena, &arena);
    return true;
}

void lookup_thoroughly(struct lookup *lookup)
{
    const Wire__Compiler *compiler = verify_compiler(lookup);
    lookup->outcome = compiler ? LOOKUP_MISS : LOOKUP_COMPILER_CHANGED;
    if (!compiler)
        return;
    lookup->key = key_for_job(compiler, lookup->request->job);
    const char *folder = stamps_folder_scope(lookup->arena, lookup->request);
    AUTO_CLOSE const int folder_fd =
        open(lookup->request->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct store *store = storage_borrow(lookup->storage);
    struct entry entries[STORE_VARIANT_LIMIT];
    int count = 0;
    if (store)
        count = storage_check(lookup->storage,
                              store_list(store, &lookup->key, folder, entries, COUNT_OF(entries)));
    lookup->latest_checked_ns = count > 0 ? entries[0].checked_ns : 0;
    for (int i = 0; i < count && lookup->outcome == LOOKUP_MISS; i++)
        if (try_entry(lookup, store, folder_fd, entries[i]))
            lookup->outcome = LOOKUP_HIT;
    storage_return(lookup->storage, store);
}
