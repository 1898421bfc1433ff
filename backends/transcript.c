#include "backends/transcript.h"

#include <dlfcn.h>

#include "base/text.h"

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
            memset(at - HASH_LENGTH, '0', HASH_LENGTH + strlen(process));
    return code;
}

struct digest transcript_digest(const struct transcript *transcript)
{
    struct hasher hasher = hasher_start();
    FOR_EACH(each, transcript->answers) {
        Wire__Answer answer = **each;
        answer.data = without_time_in_names(transcript->arena, answer.data);
        const blob packed = message_pack(transcript->arena, &answer.base);
        hasher_add(&hasher, "answer", packed.data, packed.len);
    }
    return hasher_finish(&hasher);
}
