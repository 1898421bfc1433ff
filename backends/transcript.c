#include "backends/transcript.h"

#include <dlfcn.h>

Wire__Answer *transcript_add(struct transcript *transcript, const char *function,
                             const char *argument)
{
    Wire__Answer *answer = ARENA_NEW(transcript->arena, Wire__Answer, 1);
    wire__answer__init(answer);
    answer->function = (char *)function;
    answer->argument = (char *)argument;
    PUSH(transcript->arena, transcript->answers, answer);
    return answer;
}

void transcript_record(struct transcript *transcript, const struct vendor_api *api, void *library,
                       void *handle, bool logs_only)
{
    size_t size = SIZE_MAX;
    for (const struct vendor_function *each = api->functions; each->name; each++) {
        int (*function)(void *, void *) = vendor_api_find(api, library, each->name, dlsym);
        if (each->role != ROLE_GET_BYTES)
            size = SIZE_MAX;
        if (!function || each->role < ROLE_GET_STATUS ||
            (logs_only && !strstr(each->name, "Log")) ||
            (each->role == ROLE_GET_BYTES && size == SIZE_MAX))
            continue;
        Wire__Answer *answer = transcript_add(transcript, each->name, "");
        if (each->role == ROLE_GET_BYTES) {
            char *data = arena_zeroed(transcript->arena, size + 1);
            answer->status = function(handle, data);
            answer->data = blob_of(data, answer->status == 0 ? size : 0);
        } else {
            answer->status = function(handle, &size);
            answer->is_written = size != SIZE_MAX;
            answer->size = answer->is_written ? size : 0;
        }
    }
}
