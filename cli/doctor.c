/* accdctl doctor */
#include "cli/doctor.h"

#include <argp.h>
#include <errno.h>
#include <locale.h>
#include <stdlib.h>

#include "base/install.h"
#include "cli/display.h"
#include "cli/verbs.h"

enum { OPTION_JSON = 0x100, OPTION_STRICT };
enum { VERDICT_WIDTH = 9, NAME_WIDTH = 14 };

struct arguments {
    bool as_json;
    bool is_strict;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    (void)value;
    struct arguments *arguments = state->input;
    if (key == OPTION_JSON)
        arguments->as_json = true;
    else if (key == OPTION_STRICT)
        arguments->is_strict = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){
            {"json", OPTION_JSON, NULL, 0, "Print the findings as one JSON object", 0},
            {"strict", OPTION_STRICT, NULL, 0, "Count a warning as a failure", 0},
            {0}},
    .parser = parse_option,
    .doc =
        "Checks the settings, the daemon, the cache's disk, the compilers, GCC's offloading and "
        "the remote stores, and says what to do about each problem. Run it where your jobs "
        "run.\vExample:\n  srun accdctl doctor\n\n"
        "Exit status: 0 if nothing failed, 1 if something did, 2 on wrong usage. A compiler that "
        "is merely absent is no failure.",
};

static const struct {
    const char *name;
    enum style style;
} verdicts[] = {[VERDICT_OK] = {"ok", GREEN},
                [VERDICT_ABSENT] = {"absent", FAINT},
                [VERDICT_WARNING] = {"warning", YELLOW},
                [VERDICT_FAILED] = {"failed", RED}};

void doctor_note(struct examination *examination, const char *name, enum verdict verdict,
                 const char *remedy, const char *format, ...)
{
    struct text detail = {.arena = examination->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&detail, format, arguments);
    va_end(arguments);
    while (detail.length > 0 && detail.data[detail.length - 1] == '\n')
        detail.length--;
    PUSH(examination->arena, examination->findings,
         (struct finding){name, verdict, text_string(&detail), remedy});
}

static void check_installation(struct examination *examination)
{
    static const char *const parts[] = {INSTALLED_DAEMON,         INSTALLED_WORKER,
                                        INSTALLED_RECORDER,       INSTALLED_PRELOAD,
                                        INSTALLED_OFFLOAD_CLIENT, INSTALLED_START_OBJECT,
                                        INSTALLED_REMOTE_TOOL,    INSTALLED_INSPECTOR};
    struct arena *arena = examination->arena;
    bool is_whole = true;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *path = install_path(arena, parts[i]);
        if (access(path, strchr(parts[i], '.') ? R_OK : R_OK | X_OK) == 0)
            continue;
        is_whole = false;
        doctor_note(examination, "install", VERDICT_FAILED,
                    "Install accd again, readable by all, and keep its bin/ and lib/ together.",
                    "%s: %s", path, strerror(errno));
    }
    if (is_whole)
        doctor_note(examination, "install", VERDICT_OK, "", "accd " ACCD_VERSION ", in %s",
                    install_path(arena, ""));
}

static void check_settings(struct examination *examination)
{
    struct arena *arena = examination->arena;
    const struct settings_survey survey = settings_survey(arena);
    FOR_EACH(error, survey.errors)
        doctor_note(examination, "settings", VERDICT_FAILED,
                    "Correct it. Until then, nothing is cached.", "%s", *error);
    FOR_EACH(warning, survey.warnings)
        doctor_note(examination, "settings", VERDICT_WARNING, "Correct it, or remove it.", "%s",
                    *warning);
    string_list changed = {0};
    FOR_EACH(state, survey.states)
        if (state->origin)
            PUSH(arena, changed, state->key);
    if (survey.errors.count + survey.warnings.count == 0)
        doctor_note(examination, "settings", VERDICT_OK, "", "the defaults%s%s",
                    changed.count > 0 ? ", but for " : "", string_join(arena, &changed, ", "));
}

static size_t count_of(const struct examination *examination, enum verdict verdict)
{
    size_t count = 0;
    FOR_EACH(finding, examination->findings)
        count += finding->verdict == verdict;
    return count;
}

static void print_json(const struct examination *examination, bool is_well)
{
    json_t *checks = json_array();
    FOR_EACH(finding, examination->findings)
        json_array_append_new(checks, json_pack("{ss ss so so}", "name", finding->name, "status",
                                                verdicts[finding->verdict].name, "detail",
                                                json_text(finding->detail), "remedy",
                                                json_text(finding->remedy)));
    json_print(json_pack("{sb so}", "ok", is_well, "checks", checks));
}

/* What was found since `first`, so that a slow check holds up only the later ones. */
static void print_findings(const struct examination *examination, size_t first)
{
    const char *next_line = formatted("\n%*s", VERDICT_WIDTH + NAME_WIDTH, "");
    for (size_t i = first; i < examination->findings.count; i++) {
        const struct finding *finding = &examination->findings.items[i];
        const char *verdict = formatted("%-*s", VERDICT_WIDTH, verdicts[finding->verdict].name);
        printf("%s%-*s%s%s%s\n", styled(verdicts[finding->verdict].style, verdict), NAME_WIDTH,
               finding->name,
               string_replace(&lasting, inert_but(finding->detail, "\n"), "\n", next_line),
               *finding->remedy ? next_line : "", styled(CYAN, inert(finding->remedy)));
    }
    fflush(stdout);
}

int verb_doctor(int argc, char **argv)
{
    static void (*const checks[])(struct examination *) = {
        check_installation, check_settings, doctor_check_daemon, doctor_check_compilers,
        doctor_check_remote};
    setlocale(LC_CTYPE, "C.UTF-8");
    struct arguments arguments = {0};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    struct examination examination = {&lasting};
    examination.has_bad_settings = call_begin(&examination.call, &lasting) != NULL;
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        const size_t first = examination.findings.count;
        checks[i](&examination);
        if (!arguments.as_json)
            print_findings(&examination, first);
    }

    const size_t failures = count_of(&examination, VERDICT_FAILED);
    const size_t warnings = count_of(&examination, VERDICT_WARNING);
    const bool is_well = failures == 0 && (!arguments.is_strict || warnings == 0);
    if (arguments.as_json)
        print_json(&examination, is_well);
    else if (failures + warnings == 0)
        puts("\nNo problems found.");
    else
        printf("\n%s, %s.\n", count_text(failures, "failure", "failures"),
               count_text(warnings, "warning", "warnings"));
    return is_well ? EXIT_SUCCESS : EXIT_FAILURE;
}
