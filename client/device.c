#include "client/device.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/text.h"
#include "client/ask.h"
#include "client/environment.h"

struct device_wish {
    enum vendor vendor; /* VENDOR_NONE for any */
    bool needs_gpu;
};

static bool parse_wish(struct arena *arena, const char *device_type, struct device_wish *ret)
{
    const char *name = string_normalize(arena, device_type);
    ret->vendor = vendor_parse(arena, name);
    ret->needs_gpu = ret->vendor == VENDOR_NVIDIA || ret->vendor == VENDOR_AMD ||
                     is_one_of(name, "not_host acc_device_not_host");
    return ret->vendor || ret->needs_gpu || !*name || is_one_of(name, "default acc_device_default");
}

static bool grants(const struct device_wish *wish, const struct target *target)
{
    return wish->vendor ? wish->vendor == target->vendor
                        : !wish->needs_gpu || target->vendor != VENDOR_HOST;
}

/* Asking the driver takes far longer than a hit, and the system service cannot do it for us. */
static const char *list_gpus(struct call *call, const char **ret_list)
{
    static struct answer {
        uint64_t question;
        char list[];
    } * _Atomic first;
    struct arena *arena = call->arena;
    Wire__Request request = WIRE__REQUEST__INIT;
    request.kind = WIRE__REQUEST__KIND__DESCRIBE;
    request.toolchain = environment_toolchain(arena, call->settings, WIRE__BACKEND__GPU_QUERY);
    const uint64_t question = fnv_add(FNV_START, request.toolchain.data, request.toolchain.len);
    struct answer *known = first;
    if (known && known->question == question) {
        *ret_list = known->list;
        return NULL;
    }
    const Wire__Reply *reply = ask(call, request);
    const Wire__Compiler *found =
        message_unpack(arena, &wire__compiler__descriptor, reply->compiler);
    if (*reply->failure || !found)
        return reply->failure;
    *ret_list = found->description;
    struct answer *answer = known ? NULL : malloc(sizeof *answer + strlen(*ret_list) + 1);
    if (answer) {
        answer->question = question;
        stpcpy(answer->list, *ret_list);
        if (!atomic_compare_exchange_strong(&first, &known, answer))
            free(answer);
    }
    return NULL;
}

static const char *find_gpu(struct call *call, const struct device_wish *wish, struct target *ret)
{
    struct arena *arena = call->arena;
    const char *list = "";
    const char *problem = list_gpus(call, &list);
    if (problem)
        return arena_printf(
            arena, "cannot tell which GPU this machine has (%s); name an architecture", problem);
    string_list gpus = {0};
    string_split(arena, list, " ", &gpus);
    const char *number = getenv("ACC_DEVICE_NUM");
    const long wanted = number ? strtol(number, NULL, 10) : 0;
    long seen = 0;
    FOR_EACH(gpu, gpus)
        if (target_parse(arena, *gpu, ret) && grants(wish, ret) && seen++ >= wanted)
            return NULL;
    if (seen > 0)
        return arena_printf(arena, "ACC_DEVICE_NUM is %ld, but the last GPU is %ld", wanted,
                            seen - 1);
    if (wish->needs_gpu)
        return arena_printf(arena,
                            "this machine has no %s%sGPU to take the architecture from; name "
                            "one, such as %s",
                            wish->vendor ? vendor_name(wish->vendor) : "", wish->vendor ? " " : "",
                            wish->vendor == VENDOR_AMD ? "gfx90a" : "sm_90");
    target_parse(arena, "host", ret);
    return NULL;
}

const char *device_choose(struct call *call, const char *arch, const char *device_type,
                          struct target *ret)
{
    struct arena *arena = call->arena;
    const bool from_environment = !arch && !device_type;
    if (from_environment)
        device_type = getenv("ACC_DEVICE_TYPE");
    struct device_wish wish = {0};
    if (device_type && !parse_wish(arena, device_type, &wish))
        return arena_printf(arena, "unknown device type '%s'%s; use nvidia, radeon or host",
                            device_type, from_environment ? " in ACC_DEVICE_TYPE" : "");
    if (!arch && wish.vendor != VENDOR_HOST)
        return find_gpu(call, &wish, ret);
    if (!target_parse(arena, arch ? arch : "host", ret))
        return arena_printf(arena, "unknown architecture '%s'; use one like sm_90, gfx90a or host",
                            arch);
    if (!grants(&wish, ret))
        return arena_printf(arena, "the architecture %s is not of the device type %s", ret->arch,
                            device_type);
    return NULL;
}
