/* accdctl why */
#include <fnmatch.h>
#include <stdlib.h>

#include "inspect/commands.h"
#include "inspect/figures.h"
#include "inspect/options.h"

static uint64_t limit = 10;
static const char *pattern;

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    if (key == 'n')
        limit = options_parse_count(state, "--limit", value);
    else if (key == ARGP_KEY_ARG && !pattern)
        pattern = value;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){{"limit", 'n', "COUNT", 0,
                                      "Explain this many (default: 10); 0 for all that are kept",
                                      0},
                                     {0}},
    .parser = parse_option,
    .args_doc = "[NAME]",
    .doc = "Explains the latest misses and bypasses, newest first: what differed from the nearest "
           "entry, or why there was none. NAME is a pattern for the program or first source, or a "
           "part of it.\vExample:\n  accdctl why -n 3 gemm\n\n"
           "Exit status: 0 on success, 1 on an error, 2 on wrong usage.",
    .children = json_option,
};

static const char *outcome_of(const Stored__Event *event)
{
    const cause first = event->findings[0]->cause;
    return first == CAUSE(BYPASS) ? "bypass" : first == CAUSE(FAILURE) ? "failure" : "miss";
}

static json_t *text_or_null(const char *text)
{
    return *text ? json_text(text) : json_null();
}

static json_t *event_as_json(const struct event *event)
{
    const Stored__Event *record = event->record;
    json_t *causes = json_array();
    for (size_t i = 0; i < record->n_findings; i++) {
        const Stored__Finding *finding = record->findings[i];
        const ProtobufCEnumValue *name = protobuf_c_enum_descriptor_get_value(
            &stored__finding__cause__descriptor, (int)finding->cause);
        json_array_append_new(
            causes, json_pack("{ss so so}", "cause",
                              name ? string_normalize(&lasting, name->name) : "unknown", "subject",
                              text_or_null(finding->subject), "text", json_text(finding->text)));
    }
    return json_pack("{so so ss so so so so so so so so}", "time", json_time(event->at_ns), "count",
                     json_count(event->count), "outcome", outcome_of(record), "name",
                     json_text(record->name), "toolchain", json_text(record->toolchain), "arch",
                     json_text(record->arch), "compile_us", json_count(record->compile_us), "entry",
                     text_or_null(record->entry), "nearest", text_or_null(record->nearest),
                     "causes", causes, "more_causes", json_count(record->findings_left_out));
}

static void print_event(const struct event *event)
{
    const Stored__Event *record = event->record;
    string_list details = {0};
    for (const char *const *each = STRINGS(record->arch, record->toolchain); *each; each++)
        if (**each)
            PUSH(&lasting, details, inert(*each));
    if (record->compile_us > 0)
        PUSH(&lasting, details, duration_text(record->compile_us));
    if (event->count > 1)
        PUSH(&lasting, details, count_text(event->count, "time", "times"));
    PUSH(&lasting, details, age_text(event->at_ns));
    printf("%s %s (%s)\n", styled(*record->entry ? YELLOW : RED, outcome_of(record)),
           styled(BOLD, inert(text_or(record->name, "(unnamed)"))),
           string_join(&lasting, &details, ", "));
    for (size_t i = 0; i < record->n_findings; i++)
        printf("    %s\n", inert(string_replace(&lasting, record->findings[i]->text, "\n", " ")));
    if (record->findings_left_out > 0)
        printf("    and %s\n",
               count_text(record->findings_left_out, "more difference", "more differences"));
    if (*record->nearest)
        printf("    %s\n", styled(FAINT, inert(formatted("entry %s, compared with %s",
                                                         record->entry, record->nearest))));
}

static const Stored__Event *describe_bypass(const struct bypass *bypass)
{
    const enum counter reason = (enum counter)bypass->reason;
    const struct label label = {formatted("%s", text_or(bypass->name, bypass->command)), "", ""};
    Stored__Event event = history_event_of(&label, 0);
    event.n_findings = 1;
    event.findings = ARENA_NEW(&lasting, Stored__Finding *, 1);
    event.findings[0] = history_finding(&lasting, CAUSE(BYPASS), counter_name(reason),
                                        formatted("%s compiled it in place: %s%s%s",
                                                  bypass->command, figures_meaning(reason),
                                                  *bypass->subject ? ": " : "", bypass->subject));
    return ARENA_CLONE(&lasting, event);
}

static void add_bypasses_in_programs(event_list *events)
{
    struct counters *counters = counters_open(session_open()->folder);
    for (size_t i = 0; i < BYPASSES_KEPT; i++) {
        const struct bypass_note *note = &counters->bypasses.notes[i];
        struct bypass bypass;
        if (bypasses_read(note, &bypass) && bypass.reason < COUNTER_COUNT)
            PUSH(&lasting, *events,
                 (struct event){note->at_ns, note->count, describe_bypass(&bypass)});
    }
    counters_close(counters);
}

static int newest_first(const void *a, const void *b)
{
    const int64_t first = ((const struct event *)a)->at_ns;
    const int64_t second = ((const struct event *)b)->at_ns;
    return (first < second) - (first > second);
}

static bool is_wanted(const char *name)
{
    return !pattern || strcasestr(name, pattern) || fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

int command_why(int argc, char **argv)
{
    argp_parse(&parser, argc, argv, 0, NULL, NULL);
    event_list events = {0};
    must(history_list_events(session_need_store(), &lasting, &events));
    add_bypasses_in_programs(&events);
    if (events.count > 0)
        qsort(events.items, events.count, sizeof *events.items, newest_first);
    json_t *list = json_array();
    uint64_t shown = 0;
    FOR_EACH(event, events) {
        if (!is_wanted(event->record->name) || (limit > 0 && shown >= limit))
            continue;
        shown++;
        if (common_options.as_json)
            json_array_append_new(list, event_as_json(event));
        else
            print_event(event);
    }
    if (shown == 0 && !common_options.as_json)
        printf("No miss or bypass%s is on record.\n",
               pattern ? formatted(" of '%s'", inert(pattern)) : "");
    json_t *report = json_pack("{so}", "events", list);
    if (common_options.as_json)
        json_print(report);
    else
        json_decref(report);
    return EXIT_SUCCESS;
}
