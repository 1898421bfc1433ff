#include "backends/nvjitlink.h"

#include <dlfcn.h>

#include "backends/discover.h"

enum { INPUT_LTO_IR = 3, UNRECOGNIZED_OPTION = 1 };

typedef struct nvjitlink_session *session;

struct linker {
    struct build *build;
    void *library;
    int major;
    session session;
};

/* Up to 12.2, every function's name has the version in it. */
static void *find(const struct linker *linker, const char *name)
{
    struct arena *arena = linker->build->arena;
    void *function = dlsym(linker->library, arena_printf(arena, "nvJitLink%s", name));
    return function ? function
                    : dlsym(linker->library,
                            arena_printf(arena, "__nvJitLink%s_%d_0", name, linker->major));
}

static blob fetch(const struct linker *linker, const char *name)
{
    struct arena *arena = linker->build->arena;
    int (*get_size)(session, size_t *) = find(linker, arena_printf(arena, "Get%sSize", name));
    int (*get)(session, char *) = find(linker, arena_printf(arena, "Get%s", name));
    size_t size = 0;
    if (get_size(linker->session, &size) != 0)
        size = 0;
    char *data = arena_zeroed(arena, size + 1);
    return blob_of(data, size > 0 && get(linker->session, data) == 0 ? size : 0);
}

/* Code is generated at link time, so the options that steer it must be given again. */
static string_list link_options(const struct build *build)
{
    static const char *const forwarded[][2] = {
        {"lineinfo generate-line-info", "-lineinfo"},
        {"G device-debug", "-g"},
        {"ftz", "-ftz"},
        {"prec-div", "-prec-div"},
        {"prec-sqrt", "-prec-sqrt"},
        {"fmad", "-fma"},
        {"maxrregcount", "-maxrregcount"},
        {"Xptxas ptxas-options", "-Xptxas"},
        {"use_fast_math", "-ftz=1 -prec-div=0 -prec-sqrt=0 -fma=1"},
    };
    struct arena *arena = build->arena;
    string_list options = {0};
    PUSH(arena, options, "-lto");

    PUSH(arena, options, arena_printf(arena, "-arch=%s", build->target.arch));
    if (build->format == WIRE__FORMAT__PTX)
        PUSH(arena, options, "-ptx");
    FOR_EACH(option, build->options) {
        const char *name = *option + strspn(*option, "-");
        const char *value = strchrnul(name, '=');
        const char *spelt = equals(value, "=true") ? "=1" : equals(value, "=false") ? "=0" : value;
        for (size_t i = 0; i < COUNT_OF(forwarded); i++) {
            if (!word_in(forwarded[i][0], name, (size_t)(value - name)))
                continue;
            if (*spelt)
                PUSH(arena, options, arena_printf(arena, "%s%s", forwarded[i][1], spelt));
            else
                string_split(arena, forwarded[i][1], " ", &options);
        }
    }
    return options;
}

bool nvjitlink_link(struct build *build, const struct rtc *nvrtc,
                    const struct lower_source *sources, const blob *parts, size_t count, blob *ret)
{
    const char *file_name = arena_printf(build->arena, "libnvJitLink.so.%d", nvrtc->major);
    struct linker linker = {build,
                            discover_companion(build->arena, nvrtc->library, STRINGS(file_name)),
                            nvrtc->major, NULL};
    int (*create)(session *, uint32_t, const char **) =
        linker.library ? find(&linker, "Create") : NULL;
    if (!create) {
        build->trouble = arena_printf(
            build->arena, "linking several sources needs %s, which is not installed", file_name);
        return false;
    }
    int (*get_version)(unsigned *, unsigned *) = dlsym(linker.library, "nvJitLinkVersion");
    unsigned major = 0;
    unsigned minor = 0;
    if (get_version && get_version(&major, &minor) == 0 && (int)minor < nvrtc->minor) {
        build->trouble = arena_printf(build->arena,
                                      "linking several sources needs nvJitLink %d.%d, to match "
                                      "NVRTC, and the one found is %u.%u",
                                      nvrtc->major, nvrtc->minor, major, minor);
        return false;
    }
    int (*add)(session, int, const void *, size_t, const char *) = find(&linker, "AddData");
    int (*complete)(session) = find(&linker, "Complete");
    int (*destroy)(session *) = find(&linker, "Destroy");

    /* Older versions have no cache of their own, and no option to switch it off. */
    string_list options = link_options(build);
    PUSH(build->arena, options, "-no-cache");
    int status = create(&linker.session, (uint32_t)options.count, options.items);
    if (status == UNRECOGNIZED_OPTION)
        status = create(&linker.session, (uint32_t)options.count - 1, options.items);
    for (size_t i = 0; i < count && status == 0; i++)
        status = add(linker.session, INPUT_LTO_IR, parts[i].data, parts[i].len, sources[i].name);
    if (status == 0)
        status = complete(linker.session);
    if (!linker.session) {
        build->trouble = arena_printf(build->arena, "nvJitLink gave the status %d", status);
        return false;
    }
    const char *errors = (const char *)fetch(&linker, "ErrorLog").data;
    text_printf(&build->log, "%s%s", (const char *)fetch(&linker, "InfoLog").data, errors);
    /* It reports success after some errors, such as a symbol that is defined twice. */
    const bool succeeded = status == 0 && !strcasestr(errors, "error");
    if (succeeded)
        *ret = fetch(&linker, build->format == WIRE__FORMAT__PTX ? "LinkedPtx" : "LinkedCubin");
    destroy(&linker.session);
    return succeeded;
}
