/* Looks through one store's slots for a request, in two round trips at most: the first slot, and if
 * that holds something else, all the others. */
#pragma once

#include "remote/remote.h"

/* What an entry must fit. */
struct query {
    struct digest key;
    const char *folder;
    const char *program_folder;
};

struct query query_copy(struct arena *arena, const struct query *query);

struct survey_result {
    enum { SURVEY_RUNNING, SURVEY_FOUND, SURVEY_VACANT, SURVEY_FAILED } outcome;
    Wire__Reply reply; /* of a find, with this machine's stamps */
    unsigned slot;     /* of a vacancy: the first free one, or else a damaged one, or the oldest */
};

struct survey;

/* Calls back once, later, unless it is dropped first. A failure pauses the store. */
struct survey *survey_start(struct remote_store *store, const struct query *query,
                            void (*on_done)(void *asker), void *asker);
const struct survey_result *survey_result(const struct survey *survey);
/* Whether it is this machine, and not the store, that is taking time. */
bool survey_is_checking(const struct survey *survey);
/* Takes NULL too. */
void survey_drop(struct survey *survey);
