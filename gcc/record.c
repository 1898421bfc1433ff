#include "gcc/record.h"

#include <libiberty/libiberty.h>

#define COMMENT_START "// accd-record "

enum { BYTES_PER_LINE = 512 };

Offload__Routine *record_new(struct arena *arena, const char *name, struct place place,
                             const device_list *devices, const struct selection *selections,
                             struct vendor_set vendors)
{
    Offload__Routine *routine = ARENA_NEW(arena, Offload__Routine, 1);
    offload__routine__init(routine);
    routine->name = (char *)name;
    routine->file = (char *)place.file;
    routine->line = place.line;
    routine->choices = ARENA_NEW(arena, Offload__Choice *, devices->count);
    /* GCC compiles a routine once for all devices, and the highest level is right on each. */
    enum level level = LEVEL_SEQ;
    for (size_t i = 0; i < devices->count; i++) {
        const struct target *device = &devices->items[i];
        if (vendors.has[device->vendor] && selections[i].level > level)
            level = selections[i].level;
        if (device->vendor == VENDOR_HOST)
            continue;
        Offload__Choice *choice = routine->choices[routine->n_choices++] =
            ARENA_NEW(arena, Offload__Choice, 1);
        offload__choice__init(choice);
        choice->device = (char *)device->arch;
        choice->target = (char *)(selections[i].bind.name ? selections[i].bind.name : "");
        choice->is_symbol = selections[i].bind.is_symbol;
    }
    routine->level = (char *)level_name(level);
    return routine;
}

Offload__Value *record_new_value(struct arena *arena)
{
    Offload__Value *value = ARENA_NEW(arena, Offload__Value, 1);
    offload__value__init(value);
    return value;
}

Offload__Record record_of_routines(routine_records routines)
{
    Offload__Record record = OFFLOAD__RECORD__INIT;
    record.routines = routines.items;
    record.n_routines = routines.count;
    return record;
}

struct target record_device(struct arena *arena, const Offload__Choice *choice)
{
    const char *name = choice->device;
    struct target device = {vendor_parse(arena, name), name, name, name, 0};
    if (!device.vendor)
        target_parse(arena, name, &device);
    return device;
}

Offload__Choice *record_choose(struct arena *arena, const Offload__Routine *routine,
                               const struct target *device)
{
    static Offload__Choice unbound = OFFLOAD__CHOICE__INIT;
    Offload__Choice *best = &unbound;
    enum specificity highest = NO_MATCH;
    for (size_t i = 0; i < routine->n_choices; i++) {
        const enum specificity one =
            selection_specificity(arena, routine->choices[i]->device, device);
        best = one > highest ? routine->choices[i] : best;
        highest = one > highest ? one : highest;
    }
    return best;
}

static bool has_choice(struct arena *arena, const Offload__Routine *routine,
                       struct vendor_set vendors, bool is_bound)
{
    for (size_t i = 0; i < routine->n_choices; i++) {
        const enum vendor vendor = record_device(arena, routine->choices[i]).vendor;
        if (vendors.has[vendor] && (*routine->choices[i]->target != '\0') == is_bound)
            return true;
    }
    return false;
}

bool record_is_bound_anywhere(struct arena *arena, const Offload__Routine *routine,
                              struct vendor_set vendors)
{
    return has_choice(arena, routine, vendors, true);
}

bool record_is_bound_everywhere(struct arena *arena, const Offload__Routine *routine,
                                struct vendor_set vendors)
{
    return !has_choice(arena, routine, vendors, false);
}

struct place record_place(const Offload__Routine *routine)
{
    return (struct place){routine->file, routine->line};
}

void record_refuse(struct program *program, const Offload__Routine *routine,
                   const Offload__Choice *choice, const char *format, ...)
{
    struct text reason = {.arena = program->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&reason, format, arguments);
    va_end(arguments);
    targets_refuse(program, (struct refusal){record_place(routine), routine->name, choice->target},
                   reason.data);
}

/* Writes each byte in hexadecimal after `prefix`, in lines between `start` and `end`. */
static void write_lines(struct text *out, const Offload__Record *record, const char *start,
                        const char *prefix, const char *end)
{
    const blob packed = message_pack(out->arena, &record->base);
    for (size_t i = 0; i < packed.len; i++) {
        text_puts(out, i % BYTES_PER_LINE == 0 ? start : "");
        text_puts(out, prefix);
        text_add(out,
                 (char[]){"0123456789abcdef"[packed.data[i] / 16],
                          "0123456789abcdef"[packed.data[i] % 16]},
                 2);
        text_puts(out, (i + 1) % BYTES_PER_LINE == 0 || i + 1 == packed.len ? end : "");
    }
}

static void write_section(struct text *out, const char *name, const char *flags,
                          Offload__Record record, bool with_interfaces)
{
    routine_records routines = {0};
    for (size_t i = 0; i < record.n_routines; i++)
        if (record.routines[i]->needs_no_anchor == with_interfaces)
            PUSH(out->arena, routines, record.routines[i]);
    record.routines = routines.items;
    record.n_routines = routines.count;
    if (record.n_routines + record.n_sources == 0)
        return;
    text_printf(out, "\t.pushsection %s,\"%s\",%%progbits\n", name, flags);
    write_lines(out, &record, "\t.ascii \"", "\\x", "\"\n");
    text_puts(out, "\t.popsection\n");
}

const char *record_assembly(struct arena *arena, const Offload__Record *record)
{
    struct text assembly = {.arena = arena};
    write_section(&assembly, RECORD_SECTION, "e", *record, false); /* the linker leaves it out */
    write_section(&assembly, RECORD_INTERFACE_SECTION, "",
                  record_of_routines((routine_records){record->routines, record->n_routines}),
                  true);
    return text_string(&assembly);
}

const char *record_comments(struct arena *arena, const Offload__Record *record)
{
    struct text comments = {.arena = arena};
    write_lines(&comments, record, COMMENT_START, "", "\n");
    return text_string(&comments);
}

Offload__Record *record_from_comments(struct arena *arena, const char *ptx)
{
    struct text packed = {.arena = arena};
    hex_init();
    for (const char *at = ptx; (at = strstr(at, COMMENT_START));)
        for (at += strlen(COMMENT_START); hex_p(at[0]) && hex_p(at[1]); at += 2)
            text_add(&packed, &(uint8_t){(uint8_t)(hex_value(at[0]) * 16 + hex_value(at[1]))}, 1);
    return packed.length > 0 ? message_unpack(arena, &offload__record__descriptor,
                                              blob_of(packed.data, packed.length))
                             : NULL;
}
