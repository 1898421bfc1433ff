#include "inspect/repeat.h"

#include <stdlib.h>

#include "base/text.h"
#include "client/ask.h"
#include "client/environment.h"
#include "protocol/device_link.h"

static int driver_major_of(const Wire__Toolchain *toolchain)
{
    for (size_t i = 0; i < toolchain->n_search; i++)
        if (starts_with(toolchain->search[i], DEVICE_LINK_DRIVER_VARIABLE "="))
            return (int)strtol(strchr(toolchain->search[i], '=') + 1, NULL, 10);
    return 0;
}

static blob own_toolchain(const struct call *call, const struct recipe *recipe)
{
    const Wire__Toolchain *recorded =
        message_unpack(call->arena, &wire__toolchain__descriptor, recipe->toolchain);
    switch (recorded ? recorded->backend : WIRE__BACKEND__BACKEND_NONE) {
    case WIRE__BACKEND__NVRTC:
    case WIRE__BACKEND__HIPRTC:
    case WIRE__BACKEND__HOST:
    case WIRE__BACKEND__OPENCL:
        return environment_toolchain(call->arena, call->settings, recorded->backend);
    case WIRE__BACKEND__GCC_OFFLOAD:
        return environment_device_link_toolchain(call->arena, call->settings,
                                                 driver_major_of(recorded));
    default: /* nothing finds an nvJitLink but the program that loads it */
        return recipe->toolchain;
    }
}

static struct repetition failure(const char *problem)
{
    return (struct repetition){REPEAT_FAILED, problem};
}

static const char *first_error(struct arena *arena, const Wire__Result *result)
{
    const char *log = result->log;
    for (size_t i = 0; i < result->n_answers && !*log; i++)
        if (ends_with(result->answers[i]->function, "Log"))
            log = blob_string(result->answers[i]->data);
    string_list lines = {0};
    string_split(arena, log, "\n", &lines);
    FOR_EACH(line, lines)
        if (strstr(*line, "error"))
            return *line;
    return lines.count > 0 ? lines.items[0] : "it does not compile";
}

static struct repetition judge(struct arena *arena, const Wire__Reply *reply)
{
    if (*reply->failure)
        return failure(reply->failure);
    const Wire__Result *result = ask_take_result(arena, reply);
    if (!result || !result->succeeded)
        return failure(result ? first_error(arena, result) : "the result is malformed");
    if (reply->origin == WIRE__ORIGIN__BYPASS)
        return failure(arena_printf(arena, "not cached: %s", reply->note));
    return (struct repetition){reply->origin == WIRE__ORIGIN__MISS ? REPEAT_COMPILED
                               : reply->is_remote                  ? REPEAT_FETCHED
                                                                   : REPEAT_CACHED};
}

struct repetition repeat_request(struct store *store, struct arena *arena, int64_t id,
                                 bool uses_own_compilers, const char *empty_folder)
{
    struct recipe recipe;
    if (recipe_load(store, arena, id, &recipe) <= 0 ||
        recipe_load_headers(store, arena, &recipe) <= 0)
        return failure("its request is damaged, or has just left the cache");
    struct call call;
    const char *problem = call_begin(&call, arena);
    if (problem)
        return failure(problem);
    const blob own = own_toolchain(&call, &recipe);
    const bool is_gone = chdir(recipe.folder) < 0;
    if (is_gone && chdir(empty_folder) < 0)
        return failure("its working folder is gone");
    Wire__Request request;
    if ((problem = ask_prepare_compile(&call, &request)))
        return failure(problem);
    call.job = recipe.job;
    request.toolchain = uses_own_compilers ? own : recipe.toolchain;
    request.program_folder = (char *)recipe.program_folder;
    request.publishes_hit = true;
    Wire__Reply *reply = NULL;
    problem = ask_daemon_until_it_holds(&call, request, &reply);
    if (!problem && reply->no_compiler && !uses_own_compilers) {
        request.toolchain = own;
        problem = ask_daemon_until_it_holds(&call, request, &reply);
    }
    struct repetition repetition = problem ? failure(problem) : judge(arena, reply);
    if (repetition.problem && is_gone)
        repetition.problem = arena_printf(arena, "%s (its working folder %s is gone)",
                                          repetition.problem, recipe.folder);
    return repetition;
}
