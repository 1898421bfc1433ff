/* The programs in the docs work as they are printed. */
#include "base/install.h"
#include "tests/support/modules.h"

SANDBOX_SUITE(docs);

/* Joins the page's blocks of C, up to a line that matches `end`. */
static void extract(const char *page, const char *end, const char *file)
{
    must_run("awk '/%s/ { exit } /^```$/ { is_c = 0 } is_c; /^```c$/ { is_c = 1 }' '" SOURCE_FOLDER
             "/docs/%s' >%s",
             end, page, file);
}

EVERY_TARGET_TEST(docs, the_tutorial_builds)
{
    extract("portable.md", "^## Compile it", "blur.c");
    cr_expect_str_empty(must_run("accdctl compile blur.c --arch %s -o module", arch));
    if (!equals(arch, "host")) {
        const char *code = machine_code(arch, "module");
        cr_expect_gt(count_instructions(code, is_nvidia(arch) ? "\\.SAT" : "global_store"), 0);
        return;
    }
    void (*blur)(const float *, float *, int) = host_symbol("module", "blur");
    float out[3];
    blur((const float[]){0.25f, 7, -1}, out, COUNT_OF(out));
    cr_expect_arr_eq(out, ((const float[]){0.25f, 1, 0}), sizeof out);
}

Test(docs, the_program_for_the_library_runs)
{
    extract("api.md", "^```console", "program.c");
    const char *libraries = install_path(&test_arena, "lib");
    must_run("cc -Wall -Wextra -Werror program.c -I'" SOURCE_FOLDER "/client' -L'%s' "
             "-Wl,-rpath,'%s' -laccd " SANITIZER_FLAGS " -o program",
             libraries, libraries);
    cr_expect_str_eq(must_run("./program"), "10 20 30\n");
}

OPENCL_TEST(docs, the_opencl_kernel_builds)
{
    extract("opencl.md", "^## ", "scale.cl");
    must_run("accdctl compile scale.cl --arch %s -o module -- -cl-fast-relaxed-math", arch);
    cr_expect_eq(count_instructions(machine_code(arch, "module"), "FMUL|v_mul_f32"), 1);
}
