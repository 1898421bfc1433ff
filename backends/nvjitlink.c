#include "backends/nvjitlink.h"

#include <dlfcn.h>

#include "backends/discover.h"
#include "backends/options.h"
#include "base/files.h"

enum { UNRECOGNIZED_OPTION = 1 };

typedef struct nvjitlink_session *session;

static struct rtc linker = {.api = &nvjitlink_api};

static void *find(const char *name)
{
    return vendor_api_find(linker.api, linker.library, name, dlsym);
}

/* Sessions are never destroyed, since the process that has one is thrown away. */
static int create(struct build *build, string_list options, session *ret)
{
    int (*create_session)(session *, uint32_t, const char **) = find("Create");
    /* Older versions have no cache of their own, and no option to switch it off. */
    options_prepend(build->arena, &options, "-no-cache");
    *ret = NULL;
    int status = create_session(ret, (uint32_t)options.count, options.items);
    if (status == UNRECOGNIZED_OPTION)
        status = create_session(ret, (uint32_t)options.count - 1, options.items + 1);
    if (!*ret)
        build->trouble = arena_printf(build->arena, "nvJitLink gave the status %d", status);
    return status;
}

static int add(session link, int type, blob data, const char *name)
{
    int (*add_data)(session, int, const void *, size_t, const char *) = find("AddData");
    return add_data(link, type, data.data, data.len, name);
}

static int complete(session link)
{
    int (*complete_session)(session) = find("Complete");
    return complete_session(link);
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

const char *nvjitlink_load_for(struct arena *arena, const struct rtc *nvrtc)
{
    const char *file_name = arena_printf(arena, "libnvJitLink.so.%d", nvrtc->major);
    linker.library = discover_companion(arena, nvrtc->library, STRINGS(file_name));
    if (!linker.library || !find("Create"))
        return arena_printf(arena, "linking needs %s, which is not installed", file_name);
    int (*get_version)(unsigned *, unsigned *) = find("Version");
    unsigned major = 0;
    unsigned minor = 0;
    if (get_version && get_version(&major, &minor) == 0 && (int)minor < nvrtc->minor)
        return arena_printf(arena,
                            "linking needs nvJitLink %d.%d, to match NVRTC, and "
                            "the one found is %u.%u",
                            nvrtc->major, nvrtc->minor, major, minor);
    return NULL;
}

bool nvjitlink_run(struct build *build, string_list options, int type,
                   const struct link_input *inputs, size_t count, blob *ret)
{
    struct arena *arena = build->arena;
    session link = NULL;
    int status = create(build, options, &link);
    if (!link)
        return false;
    for (size_t i = 0; i < count && status == 0; i++)
        status = add(link, type, inputs[i].data, inputs[i].name);
    if (status == 0)
        status = complete(link);
    const char *errors = blob_string(rtc_fetch(arena, &linker, link, "ErrorLog"));
    text_printf(&build->log, "%s%s", blob_string(rtc_fetch(arena, &linker, link, "InfoLog")),
                errors);
    /* It reports success after some errors, such as a symbol that is defined twice. */
    const bool succeeded = status == 0 && !strcasestr(errors, "error");
    if (succeeded)
        *ret = rtc_fetch(arena, &linker, link,
                         build->format == WIRE__FORMAT__PTX ? "LinkedPtx" : "LinkedCubin");
    return succeeded;
}

bool nvjitlink_link(struct build *build, const struct rtc *nvrtc, const struct link_input *parts,
                    size_t count, blob *ret)
{
    return !(build->trouble = nvjitlink_load_for(build->arena, nvrtc)) &&
           nvjitlink_run(build, link_options(build), INPUT_LTO_IR, parts, count, ret);
}

static const char *load(struct arena *arena, const char **ret_description)
{
    const struct library_search search = {"nvJitLink", "ACCD_NVJITLINK", STRINGS(NULL),
                                          STRINGS(NULL), STRINGS(NULL)};
    const char *problem = discover_library(arena, &search, &linker.library);
    *ret_description = "nvJitLink";
    return problem || find("Create") ? problem : "the library is not nvJitLink";
}

static const char *probe(struct build *build, const char *present, const char *absent)
{
    static const char ptx[] =
        ".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry probe() { ret; }\n";
    int (*add_file)(session, int, const char *) = find("AddFile");
    file_write(present, ptx, strlen(ptx));
    string_list options = {0};
    PUSH(build->arena, options, "-arch=sm_80");
    session link;
    if (create(build, options, &link) != 0 || add_file(link, INPUT_PTX, present) != 0 ||
        complete(link) != 0)
        return "it cannot link";
    if (create(build, options, &link) == 0)
        add_file(link, INPUT_PTX, absent);
    return NULL;
}

static int replay(struct build *build, const Wire__Job *job, const char *name,
                  struct transcript *ret)
{
    (void)name;
    session link;
    int status = create(build, options_of_job(build->arena, job), &link);
    if (!link)
        return status;
    for (size_t i = 0; i < job->n_sources && i < job->replay->n_input_types && status == 0; i++)
        status =
            add(link, job->replay->input_types[i], job->sources[i]->text, job->sources[i]->name);
    const bool completes = job->replay->completes && status == 0;
    if (completes)
        status = complete(link);
    text_puts(&build->log, blob_string(rtc_fetch(build->arena, &linker, link, "ErrorLog")));
    transcript_record(ret, linker.api, linker.library, link, !completes || status != 0);
    return status;
}

const struct backend nvjitlink_backend = {
    .load = load, .replay = replay, .probe = probe, .replays_in_memory = true};
