/* The host: a shared object, built by the system's C or C++ compiler. */
#include <stdlib.h>

#include "backends/command.h"
#include "backends/discover.h"
#include "backends/options.h"
#include "base/files.h"

static const char *c_compiler;
static const char *cxx_compiler;

static const char *no_such_compiler(struct arena *arena, const char *setting)
{
    return arena_printf(arena, "cannot find the host compiler '%s'; install it, or set %s",
                        getenv(setting), setting);
}

static const char *load(struct arena *arena, const char **ret_description)
{
    setenv("PATH", "/usr/local/bin:/usr/bin:/bin", 0);
    setenv("ACCD_CC", "cc", 0);
    setenv("ACCD_CXX", "c++", 0);
    c_compiler = discover_program(arena, getenv("ACCD_CC"));
    cxx_compiler = discover_program(arena, getenv("ACCD_CXX"));
    if (!c_compiler)
        return no_such_compiler(arena, "ACCD_CC");
    struct build build = {.arena = arena};
    struct text version = {.arena = arena};
    const string_list command = command_of(arena, c_compiler, "--version");
    if (!command_run(&build, &command, &version))
        return arena_printf(arena, "%s --version failed: %s", c_compiler,
                            build.trouble ? build.trouble : version.data);
    *ret_description = arena_copy(arena, version.data, strcspn(version.data, "\n"));
    return NULL;
}

static const char *prepare_probe(struct build *build, struct text *identity)
{
    /* A compiler finds its headers and libraries from where it is installed. */
    for (const char *const *compiler = STRINGS(c_compiler, cxx_compiler); *compiler; compiler++) {
        const char *resolved = path_resolved(build->arena, *compiler);
        text_printf(identity, "%s\n", resolved ? resolved : "");
    }
    /* What -march=native means here. This also brings the C++ compiler's programs into view. */
    const string_list c =
        command_of(build->arena, c_compiler, "-march=native -dM -E -x c /dev/null");
    const string_list cxx = command_of(build->arena, cxx_compiler, "-E -x c++ /dev/null");
    command_run(build, &c, identity);
    if (cxx_compiler)
        command_run(build, &cxx, &(struct text){.arena = build->arena});
    return "host";
}

static bool start_command(struct build *build, bool is_c, string_list *ret)
{
    if (!is_c && !cxx_compiler)
        build->trouble = no_such_compiler(build->arena, "ACCD_CXX");
    *ret = command_of(build->arena, is_c ? c_compiler : cxx_compiler,
                      "-O2 -fPIC -fno-semantic-interposition");
    return !build->trouble;
}

static bool is_linker_option(const char *option)
{
    return starts_with_any(option, STRINGS("-l", "-L", "-Wl,"));
}

static void add_options(struct build *build, string_list *command, bool is_c, bool links)
{
    string_list options = {0};
    FOR_EACH(option, build->options)
        if (links || !is_linker_option(*option))
            PUSH(build->arena, options, *option);
    options_append(build->arena, command, &options, is_c);
}

static bool preprocess(struct build *build, const struct source *source, struct preprocessed *ret)
{
    struct arena *arena = build->arena;
    string_list command;
    if (!start_command(build, source->is_c, &command))
        return false;
    const char *path = command_input(build, "accd-source", source->text);
    string_split(arena, "-E -dD -iquote", " ", &command);
    PUSH(arena, command, path_folder(arena, source->name));
    add_options(build, &command, source->is_c, false);
    options_append(arena, &command, &build->preprocessor_options, source->is_c);
    PUSH(arena, command, source->is_c ? "-xc" : "-xc++");
    PUSH(arena, command, path);
    struct text text = {.arena = arena};
    if (!command_produce(build, &command, "accd-preprocessed", &text))
        return false;
    *ret = (struct preprocessed){.text = string_replace(arena, text_string(&text),
                                                        string_literal(arena, path),
                                                        string_literal(arena, source->name)),
                                 .vendor_header = ""};
    return true;
}

static bool compile(struct build *build, const struct lower_source *sources, size_t count,
                    blob *ret)
{
    struct arena *arena = build->arena;
    bool is_all_c = true;
    for (size_t i = 0; i < count; i++)
        is_all_c &= sources[i].is_c;
    string_list link;
    if (!start_command(build, is_all_c, &link))
        return false;
    /* A missing function is an error now rather than at dlopen, and the module's calls stay inside
     * it whatever the program that loads it defines. */
    string_split(arena, "-shared -Wl,-z,defs -Wl,-Bsymbolic-functions", " ", &link);
    for (size_t i = 0; i < count; i++) {
        const char *name = arena_printf(arena, "accd-%zu.%s", i, sources[i].is_c ? "i" : "ii");
        const char *input = command_input(build, name, sources[i].lowered);
        /* The C++ driver would take C for C++. */
        if (sources[i].is_c && !is_all_c) {
            string_list command;
            start_command(build, true, &command);
            add_options(build, &command, true, false);
            PUSH(arena, command, "-c");
            PUSH(arena, command, input);
            name = arena_printf(arena, "accd-%zu.o", i);
            if (!command_produce(build, &command, name, NULL))
                return false;
        }
        PUSH(arena, link, scratch_path(arena, build->scratch, name));
    }
    add_options(build, &link, is_all_c, true);
    PUSH(arena, link, "-lm");
    struct text module = {.arena = arena};
    const bool succeeded = command_produce(build, &link, "accd-module.so", &module);
    *ret = blob_of(module.data, module.length);
    return succeeded;
}

const struct backend host_backend = {load, prepare_probe, preprocess, compile};
