/* accdctl config */
#include <argp.h>
#include <jansson.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/settings.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/verbs.h"

enum { OPTION_JSON = 0x100, WIDEST_COLUMN = 40 };

struct arguments {
    struct arena *arena;
    bool as_json;
    bool is_verbose;
    const char *key; /* NULL for all */
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    const char *problem;
    if (key == OPTION_JSON)
        arguments->as_json = true;
    else if (key == 'v')
        arguments->is_verbose = true;
    else if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    else if (arguments->key || strchr(value, '='))
        argp_error(state, "name one setting, with no value; to change it, export its variable or "
                          "edit ~/.config/accd/accd.conf");
    else if ((problem = settings_find_key(arguments->arena, value, &arguments->key)))
        argp_error(state, "%s", string_inert(arguments->arena, problem, ""));
    return 0;
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){
            {"json", OPTION_JSON, NULL, 0,
             "Print one JSON object, with sizes in bytes and times in milliseconds", 0},
            {"verbose", 'v', NULL, 0, "Also say what each setting means, and its variable", 0},
            {0}},
    .parser = parse_option,
    .args_doc = "[SETTING]",
    .doc = "Shows every setting, its value and where that came from; or one setting's value. "
           "Passwords are hidden. Settings are read from /etc/accd.conf, ~/.config/accd/accd.conf "
           "and the environment, and the last one wins.\v"
           "Examples:\n  accdctl config\n  ACCD_MAX_SIZE='10 GiB' accdctl config max_size\n\n"
           "Exit status: 0 on success, 1 if a setting is wrong, 2 on wrong usage. A misspelt "
           "variable only gives a warning, since accd ignores it.",
};

static json_t *json_of_value(const struct setting_state *state)
{
    if (state->form == SETTING_NUMBER)
        return json_integer((json_int_t)state->number);
    if (state->form == SETTING_FLAG)
        return json_boolean(state->number);
    return *state->text ? json_string(state->text) : json_null();
}

static json_t *json_of_strings(const string_list *strings)
{
    json_t *array = json_array();
    FOR_EACH(string, *strings)
        json_array_append_new(array, json_string(*string));
    return array;
}

static void print_json(const struct settings_survey *survey, const char *only)
{
    json_t *settings = json_object();
    FOR_EACH(state, survey->states)
        if (!only || equals(only, state->key))
            json_object_set_new(settings, state->key,
                                json_pack("{so so so ss ss ss}", "value", json_of_value(state),
                                          "text", json_string(state->text), "origin",
                                          json_string(state->origin ? state->origin : "default"),
                                          "variable", state->variable, "default", state->preset,
                                          "meaning", state->meaning));
    json_t *files = json_array();
    FOR_EACH(file, survey->files)
        json_array_append_new(
            files, json_pack("{so sb}", "path", json_string(file->path), "read", file->is_read));
    json_dumpf(json_pack("{so so so so}", "settings", settings, "files", files, "errors",
                         json_of_strings(&survey->errors), "warnings",
                         json_of_strings(&survey->warnings)),
               stdout, JSON_INDENT(2));
}

/* As lines of accd.conf. */
static void print_settings(const struct settings_survey *survey, const struct arguments *arguments)
{
    struct arena *arena = arguments->arena;
    size_t key_width = 0;
    size_t value_width = 0;
    FOR_EACH(state, survey->states) {
        key_width = MAX(key_width, strlen(state->key));
        if (strlen(state->text) <= WIDEST_COLUMN)
            value_width = MAX(value_width, strlen(state->text));
    }
    FOR_EACH(file, survey->files)
        if (!arguments->key)
            printf("# %s: %s\n", string_inert(arena, file->path, ""),
                   file->is_read ? "read" : "not read");
    FOR_EACH(state, survey->states) {
        const char *value = string_inert(arena, state->text, "");
        if (arguments->key && !equals(arguments->key, state->key))
            continue;
        if (arguments->is_verbose)
            printf("%s# %s: %s\n", arguments->key ? "" : "\n", state->variable, state->meaning);
        if (arguments->key && !arguments->is_verbose)
            puts(value);
        else
            printf("%-*s = %-*s  # %s\n", (int)key_width, state->key, (int)value_width, value,
                   state->origin ? string_inert(arena, state->origin, "") : "default");
    }
}

static void print_problems(struct arena *arena, const char *severity, const string_list *problems)
{
    FOR_EACH(problem, *problems)
        output_message(
            arena_printf(arena, "accd: %s: %s\n", severity, string_inert(arena, *problem, "")));
}

int verb_config(int argc, char **argv)
{
    AUTO_ARENA struct arena arena = {0};
    struct arguments arguments = {&arena};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    const struct settings_survey survey = settings_survey(&arena);
    if (arguments.as_json)
        print_json(&survey, arguments.key);
    else
        print_settings(&survey, &arguments);
    fflush(stdout);
    print_problems(&arena, "warning", &survey.warnings);
    print_problems(&arena, "error", &survey.errors);
    return survey.errors.count == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
