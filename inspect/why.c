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

/* These never reach a daemon, so only their counters know of them. */
static json_t *report_bypasses_in_programs(const struct session *session)
{
    json_t *object = json_object();
    struct counters *counters = counters_open(session->folder);
    const char *heading = "\nBypasses that programs decided on themselves, in all:\n";
    for (enum counter i = COUNTER_bypass_no_daemon; i <= COUNTER_bypass_unusual_call; i++) {
        const uint64_t count = counters_get(counters, i);
        json_object_set_new(object, counter_name(i), json_count(count));
        if (count > 0 && !common_options.as_json) {
            printf("%s    %s: %s\n", heading, count_text(count, "time", "times"),
                   figures_meaning(i));
            heading = "";
        }
    }
    counters_close(counters);
    return object;
}

static bool is_wanted(const char *name)
{
    return !pattern || strstr(name, pattern) || fnmatch(pattern, name, 0) == 0;
}

int command_why(int argc, char **argv)
{
    argp_parse(&parser, argc, argv, 0, NULL, NULL);
    event_list events = {0};
    must(history_list_events(session_need_store(), &lasting, &events));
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
    json_t *report = json_pack("{so so}", "events", list, "in_programs",
                               report_bypasses_in_programs(session_open()));
    if (common_options.as_json)
        json_print(report);
    else
        json_decref(report);
    return EXIT_SUCCESS;
}
