#include "tests/support/modules.h"

#include <dlfcn.h>
#include <regex.h>

void need_opencl(const char *arch)
{
    /* As in need_compiler. */
    const char *empty = format("%s/empty.cl", sandbox_root);
    put_file(empty, "");
    const struct ran ran =
        run("ACCD_DISABLE=1 accdctl compile %s --arch %s -o /dev/null -- -arch", empty, arch);
    need(ran.status != 3, format("OpenCL C for %s (%s)", arch, ran.output));
}

bool is_nvidia(const char *arch)
{
    return starts_with(arch, "sm_");
}

const char *machine_code(const char *arch, const char *module)
{
    const char *tool = is_nvidia(arch) ? "cuobjdump" : "llvm-objdump";
    need(run("command -v %s", tool).status == 0, tool);
    /* Both print the encodings too, so equal text is equal bits. */
    const char *code =
        is_nvidia(arch)
            ? must_run("cuobjdump -sass %s | grep -E '^ +/\\*'", module)
            : must_run("llvm-objdump -d %s | grep '^\t' | sed 's|// [0-9A-F]*:||; s| <.*>||'",
                       module);
    cr_assert_gt(strlen(code), 0, "%s has no code", module);
    return code;
}

size_t count_instructions(const char *code, const char *pattern)
{
    regex_t expression;
    cr_assert_eq(regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB), 0);
    string_list lines = {0};
    string_split(&test_arena, code, "\n", &lines);
    size_t count = 0;
    FOR_EACH(line, lines)
        count += regexec(&expression, *line, 0, NULL, 0) == 0;
    regfree(&expression);
    return count;
}

bool has_constant(const char *code, float constant)
{
    uint32_t bits;
    memcpy(&bits, &constant, sizeof bits);
    return strcasestr(code, format("0x%08x", bits)) != NULL;
}

void *host_symbol(const char *module, const char *name)
{
    static int copies;
    const char *copy = format("%s/loaded-%d.so", sandbox_root, ++copies);
    must_run("cp %s %s", module, copy);
    void *library = dlopen(copy, RTLD_NOW);
    cr_assert_not_null(library, "%s", dlerror());
    return dlsym(library, name);
}

bool yields(const char *arch, const char *module, float value)
{
    if (!equals(arch, "host"))
        return has_constant(machine_code(arch, module), value);
    float (*function)(void) = host_symbol(module, "value");
    cr_assert_not_null(function);
    return function() == value;
}
