#include "bench/client/vendor.h"

#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/inputs.h"

static void *library;
static const char *function_prefix;

bool vendor_load(const char *variable, const char *name, const char *prefix)
{
    AUTO_ARENA struct arena arena = {0};
    const char *chosen = variable ? getenv(variable) : NULL;
    function_prefix = prefix;
    library = dlopen(chosen ? chosen : name, RTLD_NOW);
    if (!library && !chosen)
        library = dlopen(arena_printf(&arena, "%s/lib64/%s", cuda_home(), name), RTLD_NOW);
    return library != NULL;
}

void *vendor_function(const char *name)
{
    char symbol[64];
    snprintf(symbol, sizeof symbol, "%s%s", function_prefix, name);
    void *function = dlsym(library, symbol);
    if (!function)
        errx(EXIT_FAILURE, "there is no %s", symbol);
    return function;
}

void vendor_check(int status, const char *name)
{
    if (status != 0)
        errx(EXIT_FAILURE, "%s%s gave status %d", function_prefix, name, status);
}
