#include "backends/rtc.h"

#include <dlfcn.h>

typedef struct rtc_program *program;

static void *find(struct arena *arena, const struct rtc *rtc, const char *name)
{
    return dlsym(rtc->library, arena_printf(arena, "%s%s", rtc->prefix, name));
}

const char *rtc_attach(struct arena *arena, struct rtc *rtc)
{
    static const char *const needed[] = {"Version",        "CreateProgram",     "CompileProgram",
                                         "DestroyProgram", "GetProgramLogSize", "GetProgramLog",
                                         "GetErrorString"};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!find(arena, rtc, needed[i]))
            return arena_printf(arena, "the library is not %s: %s", rtc->prefix, dlerror());
    int (*get_version)(int *, int *) = find(arena, rtc, "Version");
    get_version(&rtc->major, &rtc->minor);
    return NULL;
}

/* Empty if the library has no such output. */
static blob fetch(struct arena *arena, const struct rtc *rtc, program compiled, const char *name)
{
    int (*get_size)(program, size_t *) = find(arena, rtc, arena_printf(arena, "Get%sSize", name));
    int (*get)(program, char *) = find(arena, rtc, arena_printf(arena, "Get%s", name));
    size_t size = 0;
    if (!get_size || !get || get_size(compiled, &size) != RTC_SUCCESS)
        size = 0;
    char *data = arena_zeroed(arena, size + 1);
    return blob_of(data, size > 0 && get(compiled, data) == RTC_SUCCESS ? size : 0);
}

bool rtc_run(const struct rtc *rtc, struct build *build, struct rtc_run *run)
{
    struct arena *arena = build->arena;
    int (*create)(program *, const char *, const char *, int, const char **, const char **) =
        find(arena, rtc, "CreateProgram");
    int (*compile)(program, int, const char **) = find(arena, rtc, "CompileProgram");
    int (*destroy)(program *) = find(arena, rtc, "DestroyProgram");
    const char *(*describe)(int) = find(arena, rtc, "GetErrorString");

    program compiled = NULL;
    run->log = "";
    run->status = create(&compiled, run->text, run->program_name, 0, NULL, NULL);
    if (run->status == RTC_SUCCESS) {
        run->status = compile(compiled, (int)run->options.count, run->options.items);
        run->log = (const char *)fetch(arena, rtc, compiled, "ProgramLog").data;
        if (run->status == RTC_SUCCESS && run->output_name)
            run->output = fetch(arena, rtc, compiled, run->output_name);
        destroy(&compiled);
    }
    if (run->status != RTC_SUCCESS && run->status != RTC_INVALID_OPTION &&
        run->status != RTC_COMPILATION)
        build->trouble = arena_printf(arena, "the compiler gave %s", describe(run->status));
    return run->status == RTC_SUCCESS;
}

const char *rtc_source_text(struct arena *arena, const struct source *source)
{
    if (!source->is_c)
        return source->text;
    return arena_printf(arena, "#undef __cplusplus\n#define __STDC_VERSION__ 201112L\n%s",
                        source->text);
}

static char *next_line_marker(char *at)
{
    while ((at = strstr(at, "\n#")) && !starts_with(at, "\n#line ") &&
           !(at[2] == ' ' && at[3] >= '0' && at[3] <= '9'))
        at++;
    return at ? at + 1 : NULL;
}

void rtc_split_vendor_header(struct arena *arena, char *text, const char *header_name,
                             struct preprocessed *ret)
{
    const char *quoted_end = arena_printf(arena, "%s\"", header_name);
    char *after = NULL;
    for (char *marker = next_line_marker(text), *next; marker; marker = next) {
        next = next_line_marker(marker);
        if (memmem(marker, strcspn(marker, "\n"), quoted_end, strlen(quoted_end)))
            after = next;
    }
    if (after)
        after[-1] = '\0';
    ret->vendor_header = after ? text : "";
    ret->text = after ? after : text;
}
