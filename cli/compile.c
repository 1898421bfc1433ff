/* accdctl compile */
#include <argp.h>
#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "cli/output.h"
#include "cli/verbs.h"
#include "client/accd.h"

enum { OPTION_ARCH = 0x100, OPTION_DEVICE_TYPE, OPTION_BIND, OPTION_EMIT };

struct arguments {
    struct arena arena;
    accd_request *request;
    string_list files;
    const char *output;
    bool verbose;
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
        if (arguments->files.count == 0)
            argp_error(state, "no source file given");
        if (!arguments->output)
            argp_error(state, "no output given: add -o FILE");
        FOR_EACH(file, arguments->files)
            if (output_would_replace(arguments->output, *file))
                argp_error(state, "the output would replace a source file");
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
            {"verbose", 'v', NULL, 0, "Say what each routine resolved to, and whether it was a hit",
             0},
            {NULL, 'I', "FOLDER", 0, "Search this folder for headers", 1},
            {NULL, 'D', "NAME[=VALUE]", 0, "Define a macro", 1},
            {NULL, 'U', "NAME", 0, "Undefine a macro", 1},
            {0},
        },
    .parser = parse_option,
    .args_doc = "FILE... [-- COMPILER-OPTION...]",
    .doc = "Compiles C or C++ with OpenACC routine directives to one loadable module.\v"
           "Example:\n  accdctl compile k.c --arch sm_90 -o k.cubin -- -lineinfo\n\n"
           "Exit status: 0 on success, 1 on an error, 2 on wrong usage, 3 if the target's "
           "compiler is not installed.",
};

static void describe(struct text *report, const accd_result *result)
{
    static const char *const origins[] = {[ACCD_ORIGIN_HIT] = "hit",
                                          [ACCD_ORIGIN_MISS] = "miss",
                                          [ACCD_ORIGIN_UNCACHED] = "uncached"};
    const struct accd_routine *routine;
    for (size_t i = 0; (routine = accd_result_routine(result, i)); i++)
        text_printf(report, "%s:%u: %s -> %s, by %s\n", routine->file, routine->line, routine->name,
                    *routine->target       ? routine->target
                    : routine->is_left_out ? "left out"
                                           : "its own body",
                    routine->clause);
    text_printf(report, "%s: %s, %s\n", accd_result_arch(result),
                origins[accd_result_origin(result)], accd_result_compiler(result));
}

static int deliver(struct arguments *arguments, const accd_result *result)
{
    struct text report = {.arena = &arguments->arena};
    text_puts(&report, accd_result_log(result));
    const enum accd_origin origin = accd_result_origin(result);
    if (arguments->verbose && origin != ACCD_ORIGIN_NONE)
        describe(&report, result);
    if (origin == ACCD_ORIGIN_UNCACHED)
        text_printf(&report, "accd: note: not cached: %s\n", accd_result_note(result));

    size_t size;
    const void *module = accd_result_module(result, &size);
    const int r = module ? output_write(arguments->output, module, size) : 0;
    if (r < 0)
        text_printf(&report, "accd: error: cannot write %s: %s\n", arguments->output, strerror(-r));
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
