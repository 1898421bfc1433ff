/* accdctl compile */
#include <argp.h>
#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "cli/compile_report.h"
#include "cli/output.h"
#include "cli/verbs.h"
#include "client/accd.h"

enum {
    OPTION_ARCH = 0x100,
    OPTION_DEVICE_TYPE,
    OPTION_BIND,
    OPTION_EMIT,
    OPTION_EXPLAIN,
    OPTION_JSON
};

struct arguments {
    struct arena arena;
    accd_request *request;
    string_list files;
    const char *output;
    bool verbose;
    bool only_lowers;
    const char *(*report)(struct arena *, const accd_result *); /* NULL for none */
};

static bool add_binding(struct arguments *arguments, const char *binding)
{
    char *rest = arena_strdup(&arguments->arena, binding);
    const char *routine = strsep(&rest, "=");
    const char *target = strsep(&rest, "@");
    if (target)
        accd_request_add_binding(arguments->request, routine, target, rest);
    return target && *routine && *target;
}

static bool set_format(struct arguments *arguments, const char *name)
{
    static const char *const names[] = {[ACCD_FORMAT_MODULE] = "module cubin",
                                        [ACCD_FORMAT_PTX] = "ptx",
                                        [ACCD_FORMAT_LTO_IR] = "ltoir lto-ir"};
    name = string_normalize(&arguments->arena, name);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (is_one_of(name, names[i])) {
            accd_request_set_format(arguments->request, (enum accd_format)i);
            return true;
        }
    }
    return false;
}

static void add_argument(struct arguments *arguments, const char *value, bool is_for_compiler)
{
    if (is_for_compiler) {
        accd_request_add_option(arguments->request, value);
    } else {
        accd_request_add_file(arguments->request, value);
        PUSH(&arguments->arena, arguments->files, value);
    }
}

static bool writes_to_standard_output(const struct arguments *arguments)
{
    return arguments->output && equals(arguments->output, "-");
}

static void finish_arguments(struct arguments *arguments, const struct argp_state *state)
{
    if (arguments->only_lowers) {
        accd_request_set_format(arguments->request, ACCD_FORMAT_SOURCE);
        arguments->output = arguments->output ? arguments->output : "-";
    }
    if (arguments->files.count == 0)
        argp_error(state, "no source file given");
    if (!arguments->output && !arguments->report)
        argp_error(state, "no output given: add -o FILE");
    if (arguments->report == compile_report_json && writes_to_standard_output(arguments))
        argp_error(state, "--json needs standard output for itself: add -o FILE");
    FOR_EACH(file, arguments->files)
        if (arguments->output && output_would_replace(arguments->output, *file))
            argp_error(state, "the output would replace a source file");
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    switch (key) {
    case 'o':
        arguments->output = value;
        break;
    case 'v':
        arguments->verbose = true;
        break;
    case 'E':
        arguments->only_lowers = true;
        break;
    case OPTION_EXPLAIN:
        arguments->report = arguments->report ? arguments->report : compile_report_explain;
        break;
    case OPTION_JSON:
        arguments->report = compile_report_json;
        break;
    case 'I':
    case 'D':
    case 'U':
        add_argument(arguments, arena_printf(&arguments->arena, "-%c%s", key, value), true);
        break;
    case OPTION_ARCH:
        accd_request_set_arch(arguments->request, value);
        break;
    case OPTION_DEVICE_TYPE:
        accd_request_set_device_type(arguments->request, value);
        break;
    case OPTION_BIND:
        if (!add_binding(arguments, value))
            argp_error(state, "--bind takes ROUTINE=TARGET or ROUTINE=TARGET@TYPE,...");
        break;
    case OPTION_EMIT:
        if (!set_format(arguments, value))
            argp_error(state, "--emit takes module, ptx or ltoir");
        break;
    case ARGP_KEY_ARG:
        add_argument(arguments, value, state->quoted > 0 && state->next > state->quoted);
        break;
    case ARGP_KEY_END:
        finish_arguments(arguments, state);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){
            {"output", 'o', "FILE", 0, "Write the module here; - for standard output", 0},
            {"arch", OPTION_ARCH, "ARCH", 0,
             "sm_90, gfx90a, host and so on (default: this machine's GPU, or else host)", 0},
            {"device-type", OPTION_DEVICE_TYPE, "TYPE", 0,
             "Take the default architecture from this kind of device: nvidia, radeon or host "
             "(default: $ACC_DEVICE_TYPE)",
             0},
            {"bind", OPTION_BIND, "ROUTINE=TARGET[@TYPES]", 0,
             "Bind as device_type(TYPES) bind(TARGET) would", 0},
            {"emit", OPTION_EMIT, "FORMAT", 0, "module (default), ptx or ltoir", 0},
            {NULL, 'E', NULL, 0,
             "Print the source with its directives applied, and compile nothing", 0},
            {"explain", OPTION_EXPLAIN, NULL, 0,
             "Print which function each call reaches, and why the others lost; needs no -o", 0},
            {"json", OPTION_JSON, NULL, 0, "Print the same and the outcome as JSON; needs no -o",
             0},
            {"verbose", 'v', NULL, 0, "Say what each routine resolved to, and whether it was a hit",
             0},
            {NULL, 'I', "FOLDER", 0, "Search this folder for headers", 1},
            {NULL, 'D', "NAME[=VALUE]", 0, "Define a macro", 1},
            {NULL, 'U', "NAME", 0, "Undefine a macro", 1},
            {0},
        },
    .parser = parse_option,
    .args_doc = "FILE... [-- COMPILER-OPTION...]",
    .doc = "Compiles device source, with its OpenACC routines and OpenMP variants, to one loadable "
           "module.\v"
           "Examples:\n  accdctl compile k.c --arch sm_90 -o k.cubin -- -lineinfo\n"
           "  accdctl compile k.c --arch gfx90a --explain\n\n"
           "Exit status: 0 on success, 1 on an error, 2 on wrong usage, 3 if the target's "
           "compiler is not installed.",
};

static int deliver(struct arguments *arguments, const accd_result *result)
{
    struct text report = {.arena = &arguments->arena};
    text_puts(&report, accd_result_log(result));
    const enum accd_origin origin = accd_result_origin(result);
    if (arguments->verbose && origin != ACCD_ORIGIN_NONE)
        text_puts(&report, compile_report_summary(&arguments->arena, result));
    if (origin == ACCD_ORIGIN_UNCACHED)
        text_printf(&report, "accd: note: not cached: %s\n", accd_result_note(result));

    size_t size;
    const void *module = accd_result_module(result, &size);
    int r = module && arguments->output ? output_write(arguments->output, module, size) : 0;
    if (r < 0)
        text_printf(&report, "accd: error: cannot write %s: %s\n", arguments->output, strerror(-r));
    const char *asked_for = arguments->report ? arguments->report(&arguments->arena, result) : "";
    if (writes_to_standard_output(arguments))
        text_puts(&report, asked_for);
    else if (*asked_for && output_write("-", asked_for, strlen(asked_for)) < 0)
        r = -EIO;
    output_message(report.data);
    if (accd_result_status(result) == ACCD_NO_COMPILER)
        return EXIT_NO_COMPILER;
    return module && r == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int verb_compile(int argc, char **argv)
{
    struct arguments arguments = {.request = accd_request_new()};
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &arguments);
    accd_result *result = accd_compile(arguments.request);
    const int status = deliver(&arguments, result);
    accd_result_free(result);
    accd_request_free(arguments.request);
    arena_release(&arguments.arena);
    return status;
}
