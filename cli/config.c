/* accdctl config */
#include <argp.h>
#include <locale.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/settings.h"
#include "cli/display.h"
#include "cli/output.h"
#include "cli/verbs.h"

enum { OPTION_JSON = 0x100, WIDEST_COLUMN = 40 };

struct arguments {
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
    else if ((problem = settings_find_key(&lasting, value, &arguments->key)))
        argp_error(state, "%s", inert(problem));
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
        return json_count(state->number);
    if (state->form == SETTING_FLAG)
        return json_boolean(state->number);
    return *state->text ? json_text(state->text) : json_null();
}

static json_t *json_of_strings(const string_list *strings)
{
    json_t *array = json_array();
    FOR_EACH(string, *strings)
        json_array_append_new(array, json_text(*string));
    return array;
}

static void print_json(const struct settings_survey *survey, const char *only)
{
    json_t *settings = json_object();
    FOR_EACH(state, survey->states)
        if (!only || equals(only, state->key))
            json_object_set_new(settings, state->key,
                                json_pack("{so so so ss ss ss}", "value", json_of_value(state),
                                          "text", json_text(state->text), "origin",
                                          json_text(state->origin ? state->origin : "default"),
                                          "variable", state->variable, "default", state->preset,
                                          "meaning", state->meaning));
    json_t *files = json_array();
    FOR_EACH(file, survey->files)
        json_array_append_new(
            files, json_pack("{so sb}", "path", json_text(file->path), "read", file->is_read));
    json_print(json_pack("{so so so so}", "settings", settings, "files", files, "errors",
                         json_of_strings(&survey->errors), "warnings",
                         json_of_strings(&survey->warnings)));
}

/* So that a file gives the same value back. */
static const char *as_written(const char *value)
{
    const bool is_plain = !strpbrk(value, "#;\"'") && equals(value, string_trim(&lasting, value));
    const char quote = strchr(value, '"') ? '\'' : '"';
    return inert(is_plain ? value : formatted("%c%s%c", quote, value, quote));
}

/* As lines of accd.conf. */
static void print_settings(const struct settings_survey *survey, const struct arguments *arguments)
{
    size_t key_width = 0;
    size_t value_width = 0;
    FOR_EACH(state, survey->states) {
        const size_t length = strlen(as_written(state->text));
        key_width = MAX(key_width, strlen(state->key));
        value_width = MAX(value_width, length <= WIDEST_COLUMN ? length : 0);
    }
    FOR_EACH(file, survey->files)
        if (!arguments->key)
            printf("# %s: %s\n", inert(file->path), file->is_read ? "read" : "not read");
    FOR_EACH(state, survey->states) {
        if (arguments->key && !equals(arguments->key, state->key))
            continue;
        if (arguments->is_verbose)
            printf("%s# %s: %s\n", arguments->key ? "" : "\n", state->variable, state->meaning);
        const char *line =
            formatted("%-*s = %-*s  # %s", (int)key_width, state->key, (int)value_width,
                      as_written(state->text), state->origin ? inert(state->origin) : "default");
        puts(arguments->key && !arguments->is_verbose ? inert(state->text)
             : state->origin                          ? styled(BOLD, line)
                                                      : line);
    }
}

int verb_config(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    struct arguments arguments = {0};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    const struct settings_survey survey = settings_survey(&lasting);
    if (arguments.as_json)
        print_json(&survey, arguments.key);
    else
        print_settings(&survey, &arguments);
    FOR_EACH(warning, survey.warnings)
        warn_user("%s", *warning);
    fflush(stdout);
    FOR_EACH(error, survey.errors)
        output_message(formatted("accd: error: %s\n", inert(*error)));
    return survey.errors.count == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
