#include "cache/bypasses.h"

static uint64_t checksum_of(const struct bypass *bypass)
{
    return fnv_add(FNV_START, bypass, sizeof *bypass);
}

void bypasses_add(struct bypasses *bypasses, const struct bypass *bypass)
{
    const uint64_t checksum = checksum_of(bypass);
    struct bypass_note *note = bypasses->notes;
    for (size_t i = 1; i < BYPASSES_KEPT && note->checksum != checksum; i++)
        if (bypasses->notes[i].checksum == checksum || bypasses->notes[i].at_ns < note->at_ns)
            note = &bypasses->notes[i];
    note->at_ns = clock_ns(CLOCK_REALTIME);
    if (atomic_exchange(&note->checksum, checksum) != checksum)
        note->count = 0;
    note->count++;
    /* Also for a repeat, which mends a note that two writers have mixed up. */
    note->bypass = *bypass;
}

bool bypasses_read(const struct bypass_note *note, struct bypass *ret)
{
    *ret = note->bypass;
    ret->command[sizeof ret->command - 1] = '\0';
    ret->name[sizeof ret->name - 1] = '\0';
    ret->subject[sizeof ret->subject - 1] = '\0';
    return note->checksum == checksum_of(ret);
}

void bypasses_forget(struct bypasses *bypasses)
{
    for (size_t i = 0; i < BYPASSES_KEPT; i++) {
        struct bypass_note *note = &bypasses->notes[i];
        note->checksum = 0;
        note->at_ns = 0;
        note->bypass = (struct bypass){0};
    }
}
