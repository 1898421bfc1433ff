/* Catches linked calls. Each function is exported only under the vendors' symbol versions, and
 * never as the default one, so `dlsym(RTLD_DEFAULT, ...)` still finds nothing where no vendor is
 * loaded. */
#include <dlfcn.h>

#include "preload/dispatch.h"
#include "preload/objects.h"

/* The internal error of NVRTC and hiprtc, and an error of nvJitLink too. */
enum { NO_SUCH_LIBRARY = 11 };

static void *find_in(void *handle, const char *symbol, const char *version)
{
    void *function = dlvsym(handle, symbol, version);
    /* libhiprtc has no symbol versions. */
    return function || !starts_with(version, "hip") ? function : objects_dlsym(handle, symbol);
}

static void *find_through(void *handle, const char *symbol, const char *version)
{
    void *function = handle ? find_in(handle, symbol, version) : NULL;
    if (handle)
        dlclose(handle);
    return function;
}

/* In the loader's order: the global scope, then what the caller itself has brought in. NVIDIA's
 * versions are also sonames, which covers a call through a pointer from somewhere else. */
static void *find_real(const char *symbol, const char *version, const void *caller)
{
    void *function = find_in(RTLD_NEXT, symbol, version);
    struct object object;
    if (!function && objects_find(caller, &object) && *object.name)
        function = find_through(objects_open(&object), symbol, version);
    if (!function)
        function = find_through(dlopen(version, RTLD_LAZY | RTLD_NOLOAD), symbol, version);
    if (!function)
        function = objects_find_next(find_real, symbol);
    dlerror();
    return function;
}

__attribute__((noinline)) static int intercept(const char *symbol, const char *version,
                                               const void *caller, word *words)
{
    const struct meaning meaning = library_meaning_of(symbol);
    const struct vendor_function *function = meaning.function;
    struct program *program = dispatch_find_program(function->role, words);
    struct library *library =
        program && program->library->api == meaning.api ? program->library : NULL;
    real_function *real = library ? library->functions[function - meaning.api->functions] : NULL;
    if (!real) {
        program = NULL;
        real = find_real(symbol, version, caller);
        library = library_at(meaning.api, real);
    }
    if (!real)
        return NO_SUCH_LIBRARY;
    return (int)(library ? dispatch(library, function, real, program, words)
                         : call_with(real, words));
}

/* No intercepted function has more than six arguments. */
#define EXPORT(own_name, symbol, version)                              \
    int own_name(word a, word b, word c, word d, word e, word f);      \
    int own_name(word a, word b, word c, word d, word e, word f)       \
    {                                                                  \
        return intercept(symbol, version, __builtin_return_address(0), \
                         (word[WORD_COUNT]){a, b, c, d, e, f});        \
    }                                                                  \
    __asm__(".symver " #own_name ", " symbol "@" version);

#define NVRTC(name, role, major) \
    EXPORT(export_nvrtc##name##major, "nvrtc" #name, "libnvrtc.so." #major)
NVRTC_FUNCTIONS(NVRTC, 12)
NVRTC_FUNCTIONS(NVRTC, 13)

/* hip_4.2 is the first version in preload.map, which the loader also gives to callers that ask for
 * none. libamdhip64 has the bitcode functions under hip_5.3. */
#define HIPRTC(name, role, unused) EXPORT(export_hiprtc##name, "hiprtc" #name, "hip_4.2")
#define LATER_HIPRTC(name, role, unused) \
    EXPORT(export_later_hiprtc##name, "hiprtc" #name, "hip_5.3")
HIPRTC_FUNCTIONS(HIPRTC, )
OUTPUT(LATER_HIPRTC, Bitcode, )

/* nvJitLink.h calls each function under a name that has the toolkit's version in it. */
#define NVJITLINK_MINOR(name, major, minor)                                               \
    EXPORT(export_link##name##major##_##minor, "__nvJitLink" #name "_" #major "_" #minor, \
           "libnvJitLink.so." #major)
#define NVJITLINK(name, role, major)                                               \
    EXPORT(export_link##name##major, "nvJitLink" #name, "libnvJitLink.so." #major) \
    NVJITLINK_MINOR(name, major, 0)                                                \
    NVJITLINK_MINOR(name, major, 1)                                                \
    NVJITLINK_MINOR(name, major, 2)                                                \
    NVJITLINK_MINOR(name, major, 3)                                                \
    NVJITLINK_MINOR(name, major, 4)                                                \
    NVJITLINK_MINOR(name, major, 5)                                                \
    NVJITLINK_MINOR(name, major, 6)                                                \
    NVJITLINK_MINOR(name, major, 7) NVJITLINK_MINOR(name, major, 8) NVJITLINK_MINOR(name, major, 9)
NVJITLINK_FUNCTIONS(NVJITLINK, 12)
NVJITLINK_FUNCTIONS(NVJITLINK, 13)
