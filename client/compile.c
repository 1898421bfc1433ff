/* accd_compile: from a request to its result. */
#include <pthread.h>

#include "base/text.h"
#include "client/ask.h"
#include "client/device.h"
#include "client/environment.h"
#include "client/request.h"
#include "client/result.h"
#include "protocol/opencl.h"

static const char *check_request(struct arena *arena, const accd_request *request)
{
    if (request->given_null)
        return arena_printf(arena, "%s was given NULL", request->given_null);
    if (request->sources.count == 0)
        return "the request has no source";
    if ((unsigned)request->format > ACCD_FORMAT_SOURCE)
        return "the request has an unknown format";
    if (request->format == ACCD_FORMAT_LTO_IR && request->sources.count > 1)
        return "LTO IR is made from one source at a time";
    return NULL;
}

static bool is_opencl(const accd_request *request)
{
    return opencl_is_source(request->sources.items[0].source.name);
}

static const char *check_language(struct arena *arena, const accd_request *request,
                                  const struct target *target)
{
    FOR_EACH(each, request->sources)
        if (opencl_is_source(each->source.name) != is_opencl(request))
            return arena_printf(arena, "%s and %s cannot share a module, as only one is OpenCL C",
                                request->sources.items[0].source.name, each->source.name);
    if (!is_opencl(request))
        return NULL;
    if (target->vendor == VENDOR_HOST)
        return "OpenCL C is compiled for GPUs only; name an architecture, such as sm_90 or gfx90a";
    if (request->format == ACCD_FORMAT_LTO_IR)
        return "OpenCL C gives a module or PTX, not LTO IR";
    return request->bindings.count > 0 ? "OpenCL C takes no bindings" : NULL;
}

static blob toolchain_for(const struct call *call, const accd_request *request, enum vendor vendor)
{
    static const Wire__Backend backends[] = {[VENDOR_NVIDIA] = WIRE__BACKEND__NVRTC,
                                             [VENDOR_AMD] = WIRE__BACKEND__HIPRTC,
                                             [VENDOR_HOST] = WIRE__BACKEND__HOST};
    if (!is_opencl(request))
        return environment_toolchain(call->arena, call->settings, backends[vendor]);
    return environment_opencl_toolchain(call->arena, call->settings,
                                        vendor == VENDOR_AMD ? OPENCL_OUTPUT_AMD
                                        : request->format == ACCD_FORMAT_MODULE
                                            ? OPENCL_OUTPUT_CUBIN
                                            : OPENCL_OUTPUT_PTX);
}

/* Returns NULL, or what is wrong with the request. */
static const char *compile(struct call *call, const accd_request *request, accd_result *result)
{
    struct arena *arena = &result->arena;
    struct target target;
    const char *problem;
    if ((problem = call_begin(call, arena)) || (problem = check_request(arena, request)) ||
        (problem = device_choose(call, request->arch, request->device_type, &target)))
        return problem;
    result->arch = target.arch;
    if (request->format != ACCD_FORMAT_MODULE && request->format != ACCD_FORMAT_SOURCE &&
        target.vendor != VENDOR_NVIDIA)
        return arena_printf(arena, "PTX and LTO IR are for NVIDIA only, not for %s", target.arch);

    Wire__Request message;
    if ((problem = check_language(arena, request, &target)) ||
        (problem = ask_prepare_compile(call, &message)) ||
        (problem = request_make_job(arena, request, target.arch, &call->job)))
        return problem;
    message.toolchain = toolchain_for(call, request, target.vendor);
    result_set_reply(result, ask(call, message));
    return NULL;
}

static bool compile_within_memory(struct call *call, const accd_request *request,
                                  accd_result *result)
{
    jmp_buf on_exhausted;
    if (setjmp(on_exhausted))
        return false;
    result->arena.on_exhausted = &on_exhausted;
    const char *problem = compile(call, request, result);
    if (problem)
        result_fail(result, ACCD_INVALID_REQUEST, problem);
    result->arena.on_exhausted = NULL;
    return true;
}

accd_result *accd_compile(const accd_request *request)
{
    accd_result *result = request && !request->lacked_memory ? result_new() : NULL;
    if (!result)
        return result_out_of_memory();
    /* A thread cancelled half way would leave a child and a lock behind. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    struct call call = {0};
    if (!compile_within_memory(&call, request, result)) {
        call_end(&call);
        accd_result_free(result);
        result = result_out_of_memory();
    }
    pthread_setcancelstate(cancel_state, NULL);
    return result;
}
