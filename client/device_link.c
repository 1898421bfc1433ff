#include "client/device_link.h"

#include "base/text.h"
#include "client/ask.h"
#include "client/environment.h"

const char *device_link_prepare(struct call *call, const struct device_link_request *link,
                                Wire__Request *ret)
{
    struct arena *arena = call->arena;
    Wire__DeviceLink kind = WIRE__DEVICE_LINK__INIT;
    kind.only_checks = link->only_checks;
    Wire__Job job = WIRE__JOB__INIT;
    job.device_link = &kind;
    job.arch = (char *)link->arch;
    job.options = (char **)link->options.items;
    job.n_options = link->options.count;
    job.sources = ARENA_NEW(arena, Wire__Source *, link->modules.count);
    FOR_EACH(module, link->modules) {
        Wire__Source *source = job.sources[job.n_sources++] = ARENA_NEW(arena, Wire__Source, 1);
        wire__source__init(source);
        source->name = "GCC's code";
        source->text = *module;
    }
    if (wire__job__get_packed_size(&job) > JOB_SIZE_LIMIT)
        return "a program's PTX may hold 255 MiB at most";
    ask_prepare_compile(call, ret);
    ret->folder = ""; /* the program brings all its files along */
    job.device_link = ARENA_CLONE(arena, kind);
    call->job = ARENA_CLONE(arena, job);
    ret->toolchain = environment_device_link_toolchain(arena, call->settings, link->driver_major);
    return NULL;
}

const char *device_link_read(struct arena *arena, const Wire__Reply *reply, blob *ret)
{
    const Wire__Result *result = ask_take_result(arena, reply);
    if (*reply->failure || !result)
        return arena_printf(arena, "accd: error: cannot bind the program's routines: %s\n",
                            result ? reply->failure : "the worker's reply is malformed");
    *ret = result->module;
    return result->succeeded ? NULL : result->log;
}
