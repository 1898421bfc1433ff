#include "backends/opencl_ptx.h"

#include <stdlib.h>

#define LOCAL_MEMORY "__accd_local_memory"

struct adaptation {
    struct text output;
    bool has_constant_parameters;
    string_list local_parameters; /* of the current kernel, each as `[name]` */
};

/* Built-in functions are overloaded, and so mangled. */
static const char *plain_name(struct arena *arena, const char *symbol)
{
    if (!starts_with(symbol, "_Z"))
        return symbol;
    char *name;
    const size_t length = strtoul(symbol + strlen("_Z"), &name, 10);
    return length > 0 && length <= strlen(name) ? arena_copy(arena, name, length) : symbol;
}

/* A definition has a parenthesis after its name, and a prototype the end of the line. */
static bool declares_undefined(struct arena *arena, const char *ptx, const char *line,
                               const char **ret_name)
{
    const bool is_prototype = starts_with(line, ".func ") && !strchr("()", line[strlen(line) - 1]);
    if (!is_prototype && !starts_with(line, ".extern "))
        return false;
    const char *last = strrchr(line, ' ') + 1;
    const char *symbol = arena_copy(arena, last, strcspn(last, "[;"));
    *ret_name = plain_name(arena, symbol);
    return !is_prototype || !strstr(ptx, arena_printf(arena, " %s(", symbol));
}

/* CUDA has no pointer to shared memory as an argument, but an offset into the launch's will do. */
static void add_local_base(struct adaptation *adaptation, const char *load)
{
    const char *target = strchr(load, '%');
    const int length = (int)strcspn(target, ",");
    const int bits = starts_with(target, "%rd") ? 64 : starts_with(target, "%rs") ? 16 : 32;
    text_printf(&adaptation->output,
                "\t{ .reg .u%d %%base; mov.u%d %%base, " LOCAL_MEMORY
                "; add.u%d %.*s, %.*s, %%base; }\n",
                bits, bits, bits, length, target, length, target);
}

static void adapt_line(struct adaptation *adaptation, const char *line)
{
    struct text *output = &adaptation->output;
    struct arena *arena = output->arena;
    /* With -g, LLVM 19 puts these unused labels even in the middle of a call. */
    if (starts_with(line, "$L__tmp"))
        return;
    if (starts_with(line, ".entry ")) {
        adaptation->local_parameters.count = 0;
        text_puts(output, ".visible ");
    } else if (starts_with(line, ".target ")) {
        line = string_replace(arena, line, ", texmode_independent", "");
    } else if (starts_with(line, "\t.param ") && strstr(line, " .ptr .shared ")) {
        const char *name = strrchr(line, ' ') + 1;
        PUSH(arena, adaptation->local_parameters,
             arena_printf(arena, "[%.*s]", (int)strcspn(name, ","), name));
        line = arena_printf(arena, "\t.param .u64 %s", name);
    } else if (adaptation->has_constant_parameters && !starts_with(line, "\t.file")) {
        /* Nor one to constant memory. Any function may get it, so all constants become global. */
        line = string_replace(arena, line, "ld.const.", "ld.global.nc.");
        line = string_replace(arena, line, ".const", ".global");
    }
    text_printf(output, "%s\n", line);
    FOR_EACH(parameter, adaptation->local_parameters)
        if (starts_with(line, "\tld.param.") && strstr(line, *parameter))
            add_local_base(adaptation, line);
}

string_list opencl_ptx_called_kernels(struct arena *arena, const char *ptx)
{
    string_list called = {0};
    if (!strstr(ptx, "\tcall"))
        return called;
    for (const char *at = ptx; (at = strstr(at, ".entry ")); at++) {
        const char *start = at + strlen(".entry ");
        const char *name = arena_copy(arena, start, strcspn(start, "(\n"));
        if (strstr(ptx, arena_printf(arena, "call.uni \n\t%s,", name)))
            PUSH(arena, called, name);
    }
    return called;
}

const char *opencl_ptx_for_cuda(struct text *log, const char *ptx)
{
    struct arena *arena = log->arena;
    struct adaptation adaptation = {{.arena = arena}, strstr(ptx, " .ptr .const ") != NULL};
    string_list lines = {0};
    string_split(arena, ptx, "\n", &lines);
    bool is_whole = true;
    FOR_EACH(line, lines) {
        const char *name;
        if (declares_undefined(arena, ptx, *line, &name)) {
            text_printf(log,
                        "accd: error: '%s' is used, but neither a source nor libclc defines it\n",
                        name);
            is_whole = false;
        }
        adapt_line(&adaptation, *line);
        if (starts_with(*line, ".address_size ") && strstr(ptx, " .ptr .shared "))
            text_puts(&adaptation.output, ".extern .shared .align 128 .b8 " LOCAL_MEMORY "[];\n");
    }
    return is_whole ? text_string(&adaptation.output) : NULL;
}
