#include "remote/survey.h"

#include <fcntl.h>

#include "base/log.h"
#include "cache/manifest.h"
#include "protocol/stamps.h"
#include "remote/entry.h"
#include "remote/layout.h"

/* From the best place for a new entry to the worst. */
enum content { CONTENT_NONE, CONTENT_DAMAGED, CONTENT_OTHER, CONTENT_FITTING };

struct slot {
    struct survey *survey;
    const char *name;
    struct arena arena;
    uv_work_t work;
    blob object;
    enum content content;
    int64_t published_ns;
    Wire__Reply reply;
};

struct survey {
    struct arena arena;
    struct remote_store *store;
    struct query query;
    void (*on_done)(void *asker); /* NULL once dropped */
    void *asker;
    struct survey_result result;
    struct slot slots[LAYOUT_SLOT_COUNT];
    unsigned asked;
    unsigned pending;
    unsigned checking;
};

struct query query_copy(struct arena *arena, const struct query *query)
{
    return (struct query){query->key, arena_strdup(arena, query->folder),
                          arena_strdup(arena, query->program_folder)};
}

static bool fits_here(struct arena *arena, const struct query *query, Wire__Manifest *manifest)
{
    const Wire__Request request = {.folder = (char *)query->folder,
                                   .program_folder = (char *)query->program_folder};
    AUTO_CLOSE const int folder_fd = open(query->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return (!*manifest->folder || equals(manifest->folder, stamps_folder_scope(arena, &request))) &&
           stamps_match_beside_program(query->program_folder, manifest) &&
           manifest_adopt(arena, folder_fd, manifest);
}

static void check_object(uv_work_t *work)
{
    struct slot *slot = CONTAINER_OF(work, struct slot, work);
    const struct survey *survey = slot->survey;
    struct arena *arena = &slot->arena;
    blob content;
    const Remote__Entry *entry = seal_open(&survey->store->seal, slot->name, slot->object, &content)
                                     ? entry_unpack(arena, content)
                                     : NULL;
    Wire__Manifest *manifest =
        entry ? message_unpack(arena, &wire__manifest__descriptor, entry->manifest) : NULL;
    slot->published_ns = entry ? entry->published_ns : 0;
    slot->content = !manifest                                    ? CONTENT_DAMAGED
                    : fits_here(arena, &survey->query, manifest) ? CONTENT_FITTING
                                                                 : CONTENT_OTHER;
    if (slot->content != CONTENT_FITTING) {
        arena_release(arena);
        return;
    }
    wire__reply__init(&slot->reply);
    slot->reply.is_remote = true;
    slot->reply.result = entry->result;
    slot->reply.manifest = message_pack(arena, &manifest->base);
    slot->reply.compile_us = entry->compile_us;
}

static bool is_running(const struct survey *survey)
{
    return survey->on_done && survey->result.outcome == SURVEY_RUNNING;
}

static void free_if_unused(struct survey *survey)
{
    if (survey->on_done || survey->pending > 0)
        return;
    for (size_t i = 0; i < LAYOUT_SLOT_COUNT; i++)
        arena_release(&survey->slots[i].arena);
    arena_release_owner(&survey->arena);
}

static void ask_up_to(struct survey *survey, unsigned count);

static struct survey_result choose_vacancy(struct survey *survey)
{
    const struct slot *best = survey->slots;
    unsigned damaged = 0;
    for (const struct slot *slot = best; slot < survey->slots + survey->asked; slot++) {
        damaged += slot->content == CONTENT_DAMAGED;
        if (slot->content < best->content ||
            (slot->content == best->content && slot->published_ns < best->published_ns))
            best = slot;
    }
    if (damaged == LAYOUT_SLOT_COUNT)
        remote_store_pause(survey->store, ACTION_GET, "all that it sends is damaged");
    return (struct survey_result){SURVEY_VACANT, .slot = (unsigned)(best - survey->slots)};
}

/* Each slot that was asked for ends here. */
static void settle(struct slot *slot, bool has_failed)
{
    struct survey *survey = slot->survey;
    if (is_running(survey)) {
        if (has_failed)
            survey->result.outcome = SURVEY_FAILED;
        else if (slot->content == CONTENT_FITTING)
            survey->result = (struct survey_result){SURVEY_FOUND, slot->reply};
        else if (survey->asked == 1 && slot->content != CONTENT_NONE)
            ask_up_to(survey, LAYOUT_SLOT_COUNT);
        else if (survey->pending == 1)
            survey->result = choose_vacancy(survey);
        if (!is_running(survey))
            survey->on_done(survey->asker);
    }
    survey->pending--;
    free_if_unused(survey);
}

static void on_checked(uv_work_t *work, int status)
{
    (void)status;
    struct slot *slot = CONTAINER_OF(work, struct slot, work);
    const struct remote_store *store = slot->survey->store;
    slot->survey->checking--;
    if (slot->content == CONTENT_DAMAGED) {
        counters_add(store->remote->counters, COUNTER_remote_rejected, 1);
        log_problem("%s/%s/%s is damaged or forged", store->address.shown, store->seal.folder,
                    slot->name);
    }
    settle(slot, false);
}

static void on_answer(void *asker, struct operation *operation)
{
    struct slot *slot = asker;
    struct survey *survey = slot->survey;
    const bool has_failed = operation->answer >= ANSWER_REFUSED;
    if (has_failed)
        remote_store_pause(survey->store, ACTION_GET, operation->problem);
    if (operation->answer != ANSWER_YES || !is_running(survey)) {
        settle(slot, has_failed);
        return;
    }
    slot->object = operation->body;
    arena_adopt(&slot->arena, &operation->arena);
    survey->checking++;
    uv_queue_work(survey->store->remote->loop, &slot->work, check_object, on_checked);
}

static void ask_up_to(struct survey *survey, unsigned count)
{
    for (; survey->asked < count; survey->asked++) {
        struct slot *slot = &survey->slots[survey->asked];
        slot->survey = survey;
        slot->name =
            seal_name(&survey->arena, &survey->store->seal, &survey->query.key, survey->asked);
        survey->pending++;
        remote_store_ask(survey->store,
                         (struct operation){.action = ACTION_GET,
                                            .name = slot->name,
                                            .size_limit = ENTRY_SIZE_LIMIT},
                         on_answer, slot);
    }
}

struct survey *survey_start(struct remote_store *store, const struct query *query,
                            void (*on_done)(void *asker), void *asker)
{
    struct survey *survey = ARENA_OWNER(struct survey);
    survey->store = store;
    survey->query = query_copy(&survey->arena, query);
    survey->on_done = on_done;
    survey->asker = asker;
    ask_up_to(survey, 1);
    return survey;
}

const struct survey_result *survey_result(const struct survey *survey)
{
    return &survey->result;
}

bool survey_is_checking(const struct survey *survey)
{
    return survey->checking > 0;
}

void survey_drop(struct survey *survey)
{
    if (!survey)
        return;
    survey->on_done = NULL;
    free_if_unused(survey);
}
