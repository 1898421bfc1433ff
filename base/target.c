#include "base/target.h"

#include <stdlib.h>

#include "base/text.h"

/* A later generation is far more likely to be a slip, such as sm_900, than a real GPU. */
enum { HOST_ARCH_NUMBER = 6, LAST_GENERATION = 29 };

static bool parse_nvidia(struct arena *arena, const char *arch, struct target *ret)
{
    const char *model = arch + strlen("sm_");
    const size_t digits = strspn(model, "0123456789");
    const char *suffix = model + digits;
    if (digits < 2 || strtoul(model, NULL, 10) / 10 > LAST_GENERATION ||
        !(!*suffix || is_one_of(suffix, "a f")))
        return false;
    *ret =
        (struct target){VENDOR_NVIDIA, arch, arch, arena_copy(arena, arch, (size_t)(suffix - arch)),
                        (unsigned)strtoul(model, NULL, 10) * 10};
    return true;
}

static bool parse_amd(struct arena *arena, const char *arch, struct target *ret)
{
    const char *model = arch + strlen("gfx");
    const size_t digits = strspn(model, "0123456789abcdef");
    const char *features = model + digits;
    if (digits < 3 || strtoul(arena_copy(arena, model, digits - 2), NULL, 10) > LAST_GENERATION ||
        digits > 4 || (*features && *features != ':') ||
        features[strspn(features, "abcdefghijklmnopqrstuvwxyz:+-")])
        return false;
    const char *processor = arena_copy(arena, arch, (size_t)(features - arch));
    *ret =
        (struct target){VENDOR_AMD, arch, processor, processor, (unsigned)strtoul(model, NULL, 16)};
    return true;
}

bool target_parse(struct arena *arena, const char *arch, struct target *ret)
{
    arch = string_normalize(arena, arch);
    if (starts_with(arch, "sm_"))
        return parse_nvidia(arena, arch, ret);
    if (starts_with(arch, "gfx"))
        return parse_amd(arena, arch, ret);
    if (!equals(arch, "host"))
        return false;
    *ret = (struct target){VENDOR_HOST, arch, arch, arch, HOST_ARCH_NUMBER};
    return true;
}

enum vendor vendor_parse(struct arena *arena, const char *device_type)
{
    const char *name = string_normalize(arena, device_type);
    if (starts_with(name, "acc_device_"))
        name += strlen("acc_device_");
    for (enum vendor vendor = VENDOR_NVIDIA; vendor <= VENDOR_HOST; vendor++)
        if (equals(name, vendor_name(vendor)))
            return vendor;
    return equals(name, "multicore") ? VENDOR_HOST : VENDOR_NONE;
}

const char *vendor_name(enum vendor vendor)
{
    static const char *const names[] = {"none", "nvidia", "radeon", "host"};
    return names[vendor];
}
