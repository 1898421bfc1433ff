#include "protocol/vendor_api.h"

#include <stdio.h>

#include "base/text.h"

#define ROW(name, role, unused) {#name, ROLE_##role},
#define TABLE(name, functions)                                          \
    static const struct vendor_function name[] = {functions(ROW, ){0}}; \
    _Static_assert(COUNT_OF(name) <= VENDOR_FUNCTION_LIMIT, "raise the limit")

TABLE(nvrtc_functions, NVRTC_FUNCTIONS);
TABLE(hiprtc_functions, HIPRTC_FUNCTIONS);
TABLE(nvjitlink_functions, NVJITLINK_FUNCTIONS);

const struct vendor_api nvrtc_api = {
    WIRE__BACKEND__NVRTC, "nvrtc", nvrtc_functions,
    "Version GetErrorString GetNumSupportedArchs GetSupportedArchs GetPCHHeapSize SetPCHHeapSize "
    "GetBundledHeadersInfo InstallBundledHeaders RemoveBundledHeaders"};
const struct vendor_api hiprtc_api = {
    WIRE__BACKEND__HIPRTC, "hiprtc", hiprtc_functions,
    "Version GetErrorString LinkCreate LinkAddFile LinkAddData LinkComplete LinkDestroy"};
const struct vendor_api nvjitlink_api = {WIRE__BACKEND__NVJITLINK, "nvJitLink", nvjitlink_functions,
                                         "Version"};

bool vendor_api_is_log(const Wire__Answer *answer)
{
    return ends_with(answer->function, "Log");
}

void vendor_api_replace_in_logs(struct arena *arena, const Wire__Result *result, const char *from,
                                const char *to)
{
    for (size_t i = 1; i < result->n_answers; i++) {
        Wire__Answer *answer = result->answers[i];
        const char *log = blob_string(answer->data);
        if (!vendor_api_is_log(answer) || !strstr(log, from))
            continue;
        const char *replaced = string_replace(arena, log, from, to);
        answer->data = blob_of(replaced, answer->data.len + strlen(replaced) - strlen(log));
        result->answers[i - 1]->size = answer->data.len;
    }
}

void *vendor_api_find(const struct vendor_api *api, void *library, const char *name,
                      void *(*find)(void *library, const char *symbol))
{
    char symbol[96];
    snprintf(symbol, sizeof symbol, "%s%s", api->prefix, name);
    void *function = find(library, symbol);
    if (function || api != &nvjitlink_api)
        return function;
    /* Up to 12.2, every name has the version in it. */
    snprintf(symbol, sizeof symbol, "__%s%s_12_0", api->prefix, name);
    return find(library, symbol);
}
