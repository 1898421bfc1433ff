#include "backends/rtc.h"

#include <dlfcn.h>

#include "backends/options.h"

typedef struct rtc_program *program;

static void *find(const struct rtc *rtc, const char *name)
{
    return vendor_api_find(rtc->api, rtc->library, name, dlsym);
}

const char *rtc_attach(struct arena *arena, struct rtc *rtc)
{
    static const char *const needed[] = {"Version",        "CreateProgram",     "CompileProgram",
                                         "DestroyProgram", "GetProgramLogSize", "GetProgramLog",
                                         "GetErrorString", "AddNameExpression", "GetLoweredName"};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!find(rtc, needed[i]))
            return arena_printf(arena, "the library is not %s: %s", rtc->api->prefix, dlerror());
    int (*get_version)(int *, int *) = find(rtc, "Version");
    get_version(&rtc->major, &rtc->minor);
    return NULL;
}

blob rtc_fetch(struct arena *arena, const struct rtc *rtc, void *handle, const char *name)
{
    int (*get_size)(void *, size_t *) = find(rtc, arena_printf(arena, "Get%sSize", name));
    int (*get)(void *, char *) = find(rtc, arena_printf(arena, "Get%s", name));
    size_t size = 0;
    if (!get_size || !get || get_size(handle, &size) != RTC_SUCCESS)
        size = 0;
    char *data = arena_zeroed(arena, size + 1);
    return blob_of(data, size > 0 && get(handle, data) == RTC_SUCCESS ? size : 0);
}

static int count_flow_call(void *transcript, void *reserved)
{
    (void)reserved;
    __atomic_add_fetch(&((struct transcript *)transcript)->flow_calls, 1, __ATOMIC_RELAXED);
    return 0;
}

static int create_program(struct arena *arena, const struct rtc *rtc, const struct rtc_run *run,
                          program *ret)
{
    int (*create)(program *, const char *, const char *, int, const char **, const char **) =
        find(rtc, "CreateProgram");
    int (*add_name)(program, const char *) = find(rtc, "AddNameExpression");
    int (*set_callback)(program, int (*)(void *, void *), void *) = find(rtc, "SetFlowCallback");
    string_list texts = {0};
    string_list names = {0};
    for (size_t i = 0; run->job && i < run->job->n_headers; i++) {
        PUSH(arena, texts, blob_string(run->job->headers[i]->text));
        PUSH(arena, names, run->job->headers[i]->name);
    }
    int status =
        create(ret, run->text, run->program_name, (int)texts.count, texts.items, names.items);
    const Wire__Replay *replay = run->job && run->transcript ? run->job->replay : NULL;
    for (size_t i = 0; replay && i < replay->n_name_expressions && status == RTC_SUCCESS; i++)
        status = add_name(*ret, replay->name_expressions[i]);
    if (replay && replay->has_flow_callback && set_callback && status == RTC_SUCCESS)
        status = set_callback(*ret, count_flow_call, run->transcript);
    return status;
}

static void record_answers(const struct rtc *rtc, const struct rtc_run *run, program compiled)
{
    int (*get_lowered)(program, const char *, const char **) = find(rtc, "GetLoweredName");
    const Wire__Replay *replay = run->job->replay;
    transcript_record(run->transcript, rtc->api, rtc->library, compiled, false);
    for (size_t i = 0; i < replay->n_name_expressions; i++) {
        Wire__Answer *answer =
            transcript_add(run->transcript, "GetLoweredName", replay->name_expressions[i]);
        static const char untouched[] = "";
        const char *lowered = untouched;
        answer->status = get_lowered(compiled, answer->argument, &lowered);
        answer->is_written = lowered != untouched;
        if (lowered && answer->is_written)
            answer->data = blob_copy(run->transcript->arena, blob_of(lowered, strlen(lowered) + 1));
    }
}

struct rtc_run rtc_replay_run(struct arena *arena, const Wire__Job *job, const char *name,
                              struct transcript *transcript)
{
    struct rtc_run run = {name, blob_string(job->sources[0]->text), options_of_job(arena, job),
                          .job = job, .transcript = transcript};
    struct text with_names = {.arena = arena};
    for (size_t i = 0; !transcript && i < job->replay->n_name_expressions; i++)
        text_printf(&with_names, "%s\n\n%s\n", i == 0 ? run.text : "",
                    job->replay->name_expressions[i]);
    if (with_names.data)
        run.text = with_names.data;
    return run;
}

bool rtc_run(const struct rtc *rtc, struct build *build, struct rtc_run *run)
{
    struct arena *arena = build->arena;
    int (*compile)(program, int, const char **) = find(rtc, "CompileProgram");
    int (*destroy)(program *) = find(rtc, "DestroyProgram");
    const char *(*describe)(int) = find(rtc, "GetErrorString");

    program compiled = NULL;
    run->log = "";
    run->status = create_program(arena, rtc, run, &compiled);
    if (run->status == RTC_SUCCESS) {
        run->status = compile(compiled, (int)run->options.count, run->options.items);
        run->log = (const char *)rtc_fetch(arena, rtc, compiled, "ProgramLog").data;
        if (run->status == RTC_SUCCESS && run->output_name)
            run->output = rtc_fetch(arena, rtc, compiled, run->output_name);
        if (run->transcript)
            record_answers(rtc, run, compiled);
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
