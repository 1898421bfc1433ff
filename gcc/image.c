#include "gcc/image.h"

#include <ctype.h>
#include <stdlib.h>

#include "directives/signature.h"
#include "gcc/gimple.h"

struct device_symbol *image_symbol(const struct image *image, const char *name)
{
    return symbols_find(&image->table, name, strlen(name));
}

struct vendor_set image_vendor(const struct image *image)
{
    struct vendor_set vendors = {0};
    vendors.has[image->program.target.vendor] = true;
    return vendors;
}

/* An internal procedure's symbol ends in a number that GCC chooses. */
static struct device_symbol *find_internal(struct image *image, const Offload__Routine *routine,
                                           const char *start)
{
    const size_t length = strlen(start) - 1;
    struct device_symbol *found = NULL;
    FOR_EACH_ENTRY(entry, image->table)
    {
        struct device_symbol *each = entry->value;
        if (!each->is_defined || strncmp(each->name, start, length) != 0 || !each->name[length] ||
            !strchr(".$", each->name[length]) || !isdigit((unsigned char)each->name[length + 1]))
            continue;
        if (found)
            program_error(&image->program, record_place(routine),
                          "several internal procedures are called '%.*s'; rename this one, or move "
                          "it to a module",
                          (int)length, start);
        found = each;
    }
    return found;
}

static struct device_symbol *find(struct image *image, const Offload__Routine *routine,
                                  const char *name)
{
    return ends_with(name, ".") ? find_internal(image, routine, name) : image_symbol(image, name);
}

/* As within one file, a directive without a target for a device gives way to one with a target. */
static Offload__Choice *join_choices(struct image *image, const Offload__Routine *earlier,
                                     const Offload__Routine *later,
                                     const Offload__Choice *for_device)
{
    struct arena *arena = image->program.arena;
    const struct target device = record_device(arena, for_device);
    const Offload__Choice *one = record_choose(arena, earlier, &device);
    const Offload__Choice *other = record_choose(arena, later, &device);
    if (*one->target && *other->target && !equals(one->target, other->target))
        routines_report_disagreement(
            &image->program, later->name, record_place(earlier), record_place(later),
            arena_printf(arena, "%s gets %s there and %s here", device.arch,
                         bind_text(arena, (struct bind){one->target, one->is_symbol}),
                         bind_text(arena, (struct bind){other->target, other->is_symbol})));
    Offload__Choice *joined = ARENA_NEW(arena, Offload__Choice, 1);
    *joined = !*one->target || (other->is_checked && !one->is_checked) ? *other : *one;
    joined->device = for_device->device;
    return joined;
}

static void join(struct image *image, Offload__Routine *earlier, const Offload__Routine *later)
{
    struct arena *arena = image->program.arena;
    if (!equals(earlier->level, later->level))
        routines_report_disagreement(
            &image->program, later->name, record_place(earlier), record_place(later),
            arena_printf(
                arena,
                "GCC was given '%s' there and '%s' here (give both files the same -foffload)",
                earlier->level, later->level));
    const unsigned errors = image->program.errors;
    VECTOR(Offload__Choice *) choices = {0};
    for (size_t i = 0; i < earlier->n_choices + later->n_choices && image->program.errors == errors;
         i++) {
        const Offload__Choice *choice =
            i < earlier->n_choices ? earlier->choices[i] : later->choices[i - earlier->n_choices];
        bool is_known = false;
        FOR_EACH(known, choices)
            is_known |= equals((*known)->device, choice->device);
        if (!is_known)
            PUSH(arena, choices, join_choices(image, earlier, later, choice));
    }
    const Offload__Routine before = *earlier;
    if (!*earlier->signature || !record_is_bound_anywhere(arena, earlier, image_vendor(image)))
        *earlier = *later;
    earlier->choices = choices.items;
    earlier->n_choices = choices.count;
    earlier->is_shielded = before.is_shielded || later->is_shielded;
    earlier->lacks_device_body = before.lacks_device_body || later->lacks_device_body;
}

static void attach(struct image *image, Offload__Routine *routine)
{
    struct device_symbol *symbol = find(image, routine, routine->symbol);
    if (!symbol && routine->is_shielded)
        program_error(&image->program, record_place(routine), "cannot find '%s' in the device code",
                      routine->name);
    if (!symbol)
        return;
    routine->symbol = (char *)symbol->name;
    if (symbol->routine)
        join(image, symbol->routine, routine);
    else
        symbol->routine = routine;
}

/* An anchor's comments are "// accd ANCHOR routine SYMBOL", and after it any number of
 * "// accd ANCHOR target CHOICE SYMBOL" and "// accd ANCHOR value INDEX SIZE ALIGNMENT". */
static void read_comment(Offload__Routine *routine, const string_list *words)
{
    const char *const *word = words->items;
    const size_t index = strtoul(word[2], NULL, 10);
    if (equals(word[1], "routine")) {
        routine->symbol = (char *)word[2];
    } else if (equals(word[1], "target") && words->count > 3 && index < routine->n_choices) {
        routine->choices[index]->symbol = (char *)word[3];
    } else if (equals(word[1], "value") && words->count > 4 && index < routine->n_values) {
        routine->values[index]->size = (uint32_t)strtoul(word[3], NULL, 10);
        routine->values[index]->alignment = (uint32_t)strtoul(word[4], NULL, 10);
    }
}

static routine_records read_anchors(struct image *image, const struct table *by_anchor)
{
    struct arena *arena = image->program.arena;
    routine_records anchored = {0};
    for (const char *at = image->assembly; (at = strstr(at, "// accd " RECORD_ANCHOR)); at++) {
        string_list words = {0};
        at += strlen("// accd ");
        string_split(arena, arena_copy(arena, at, strcspn(at, "\n")), " \t", &words);
        const struct table_entry *known = table_find(by_anchor, at, strlen(words.items[0]));
        if (!known) {
            program_error(&image->program, (struct place){"accd-cc", 0},
                          "an object with bindings has reached the linker in a way that accd-cc "
                          "cannot follow; name it or its library on the command line");
            break;
        }
        /* A copy, since one object may be linked twice. */
        if (words.count > 2 && equals(words.items[1], "routine"))
            PUSH(arena, anchored,
                 message_unpack(arena, &offload__routine__descriptor,
                                message_pack(arena, known->value)));
        if (words.count > 2 && anchored.count > 0)
            read_comment(anchored.items[anchored.count - 1], &words);
    }
    return anchored;
}

void image_attach(struct image *image, const Offload__Record *record)
{
    struct arena *arena = image->program.arena;
    struct table by_anchor = {.arena = arena};
    for (size_t i = 0; i < record->n_routines; i++) {
        Offload__Routine *routine = record->routines[i];
        if (!routine->is_fortran)
            table_get(&by_anchor, routine->anchor)->value = routine;
        else if (routine->needs_no_anchor || image_symbol(image, routine->anchor))
            attach(image, routine);
    }
    const routine_records anchored = read_anchors(image, &by_anchor);
    FOR_EACH(routine, anchored)
        attach(image, *routine);

    FOR_EACH_ENTRY(entry, image->table)
    {
        struct device_symbol *symbol = entry->value;
        const Offload__Routine *routine = symbol->routine;

        symbol->loses_body =
            symbols_is_anchor(symbol->name) ||
            (routine && (routine->lacks_device_body ||
                         record_is_bound_everywhere(arena, routine, image_vendor(image))));
        if (routine && symbols_is_needed(symbol) &&
            (symbol->loses_body || record_is_bound_anywhere(arena, routine, image_vendor(image))))
            PUSH(arena, image->routines, symbol->routine);
    }
}

static bool is_unshielded(const struct image *image, const Offload__Routine *routine)
{
    const struct device_symbol *symbol = image_symbol(image, routine->symbol);
    return symbol->is_defined && !symbol->has_noipa && !routine->is_shielded;
}

bool image_may_have_lost_calls(const struct image *image)
{
    FOR_EACH(routine, image->routines)
        if (is_unshielded(image, *routine))
            return true;
    return false;
}

/* For a target that the routine's own file does not declare. Each type must be surely the same: as
 * that file has spelt it out, or under the name that the routine's definition has for it. */
static const char *why_unlike(struct image *image, const struct device_symbol *own,
                              const struct device_symbol *target)
{
    struct arena *arena = image->program.arena;
    const Offload__Routine *routine = own->routine;
    const string_list spelt =
        *routine->signature ? signature_split(arena, routine->signature) : own->types;
    const string_list named = own->types.count == spelt.count ? own->types : spelt;
    if (spelt.count == 0 || target->types.count == 0)
        return "its signature cannot be checked without an explicit interface or a definition";
    bool agrees = spelt.count == target->types.count;
    for (size_t i = 0; agrees && i < spelt.count; i++)
        agrees = gimple_types_agree(arena, spelt.items[i], target->types.items[i]) ||
                 gimple_types_agree(arena, named.items[i], target->types.items[i]);
    return agrees ? NULL
                  : arena_printf(arena, "the routine's signature is %s, but the target's is %s%s",
                                 signature_join(arena, routine->is_fortran ? &named : &spelt),
                                 signature_join(arena, &target->types),
                                 routine->is_fortran
                                     ? ""
                                     : "; if they are the same, declare the target in this file");
}

static const char *why_not_routine(struct image *image, const struct device_symbol *own,
                                   const struct device_symbol *target,
                                   const Offload__Choice *choice)
{
    struct arena *arena = image->program.arena;
    const struct target device = record_device(arena, choice);
    for (size_t i = 0; target->routine && i < target->routine->n_choices; i++) {
        const struct target other = record_device(arena, target->routine->choices[i]);
        if (*record_choose(arena, target->routine, &device)->target ||
            (*target->routine->choices[i]->target &&
             record_choose(arena, own->routine, &other) == choice))
            return arena_printf(arena, "the target is itself bound on %s", device.arch);
    }
    if (!equals(own->routine->level, level_name(target->level)))
        return arena_printf(
            arena, "the routine is %s and the target is %s, and GCC calls them in different ways",
            own->routine->level, level_name(target->level));
    const char *unlike = choice->is_checked ? NULL : why_unlike(image, own, target);
    const char *passed = ptx_prototype_text(arena, &own->prototype);
    const char *taken = ptx_prototype_text(arena, &target->prototype);
    if (unlike || equals(passed, taken))
        return unlike;
    return arena_printf(arena, "GCC passes the routine's arguments as %s, but the target's as %s",
                        passed, taken);
}

static const char *why_not_cuda(const struct image *image, const Offload__Routine *routine)
{
    if (image->program.target.vendor != VENDOR_NVIDIA)
        return "on radeon a target must be a routine of this program, since GCC's code cannot call "
               "hiprtc's or the device library; put the clause after device_type(nvidia), or build "
               "with -foffload=nvptx-none";
    if (!equals(routine->level, level_name(LEVEL_SEQ)))
        return "no routine of the program has that name, and only a seq routine can be bound to "
               "CUDA code, "
               "since GCC gives the arguments of any other to one thread alone";
    return *routine->obstacle ? routine->obstacle : NULL;
}

static void resolve(struct image *image, const Offload__Routine *routine, Offload__Choice *choice)
{
    const struct device_symbol *own = image_symbol(image, routine->symbol);
    const struct device_symbol *target = find(image, routine, choice->symbol);
    const bool may_be_local = choice->is_checked || (routine->is_fortran && !choice->is_symbol);
    if (target && (target == own || !target->is_defined || !(target->is_global || may_be_local)))
        target = NULL;
    choice->symbol = (char *)(target ? target->name : "");
    const char *reason =
        target ? why_not_routine(image, own, target, choice) : why_not_cuda(image, routine);
    if (reason)
        record_refuse(&image->program, routine, choice, "%s", reason);
}

void image_resolve(struct image *image)
{
    const struct target *gpu = &image->program.target;
    FOR_EACH(each, image->routines) {
        const Offload__Routine *routine = *each;
        const unsigned errors = image->program.errors;
        if (is_unshielded(image, routine))
            program_warning(&image->program, record_place(routine),
                            "the definition of '%s' has no bind clause, so calls from its own file "
                            "may have been inlined; give it this directive too",
                            routine->name);
        for (size_t i = 0; i < routine->n_choices && image->program.errors == errors; i++) {
            Offload__Choice *choice = routine->choices[i];
            /* An AMD image is for one processor, while PTX is for all. */
            if (gpu->vendor == VENDOR_AMD
                    ? record_choose(image->program.arena, routine, gpu) != choice
                    : record_device(image->program.arena, choice).vendor != VENDOR_NVIDIA)
                continue;
            if (*choice->target)
                resolve(image, routine, choice);
            else if (routine->lacks_device_body)
                program_error(&image->program, record_place(routine),
                              "'%s' is not bound on %s, and was not compiled for it; compile this "
                              "file with the -foffload of the link",
                              routine->name, choice->device);
        }
    }
}
