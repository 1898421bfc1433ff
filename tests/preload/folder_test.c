/* A program's name is in a new folder on each run, as CuPy's is. */
#include "tests/preload/scripts.h"

SANDBOX_SUITE(folder);

static const char *compile_in(const struct vendor *vendor, const char *folder, const char *options)
{
    const char *name = format("%s/%s/k.cu", sandbox_root, folder);
    put_file(name, get_file("k.cu").data);
    return expect_as_plain(vendor, compile_script(vendor, name, options));
}

static void expect_shared(const struct vendor *vendor)
{
    for (const char *const *folder = STRINGS("a", "longer", "c/d"); *folder; folder++)
        expect_contains(compile_in(vendor, *folder, ""), "CompileProgram: 0");
    cr_expect_eq(counter("hits"), 2);
    cr_expect_eq(counter("entries"), 1);
}

static void it_hits_with_its_own_log(const struct vendor *vendor)
{
    put_file("k.cu", "__global__ void k(int *p) { int unused; *p = 1; }\n");
    expect_shared(vendor);
}
VENDOR_TEST(folder, it_hits_with_its_own_log, nvrtc_12)
VENDOR_TEST(folder, it_hits_with_its_own_log, nvrtc_13)

#define WHERE                                                                               \
    "__device__ constexpr char where(int i, const char *file = __builtin_FILE()) { return " \
    "file[i]; }\n"

Test(folder, an_unused_builtin_does_not_count)
{
    put_file("k.cu", WHERE "__global__ void k(int *p) { *p = 1; }\n");
    expect_shared(&nvrtc_13);
}

Test(folder, code_that_depends_on_it_gets_its_own_bytes)
{
    /* Most of these leave no trace of the folder in the module. */
    const char *at = format("-DAT=%zu", strlen(sandbox_root) + 1);
    const char *const bodies[] = {"*p = __FILE__[AT];", "assert(*p);", "*p = where(AT);",
                                  "constexpr char c = where(AT); *p = c;",
                                  "*p = __BASE_FILE__[AT];"};
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        put_file("k.cu", format(WHERE "__global__ void k(int *p) { %s }\n", bodies[i]));
        const char *first = compile_in(&nvrtc_13, "a", at);
        cr_expect_str_neq(compile_in(&nvrtc_13, "b", at), first, "%s", bodies[i]);
    }
    put_file("k.cu", "__global__ void k(int *p) { *p = 1; }\n");
    for (const char *const *folder = STRINGS("a", "b"); *folder; folder++) {
        const char *name = format("/no/such/%s/k.cu", *folder);
        expect_as_plain_twice(&nvrtc_13, compile_script(&nvrtc_13, name, "-lineinfo"));
    }
}

Test(folder, a_name_expression_can_depend_on_it)
{
    put_file("k.cu", "template <int N> __global__ void k(int *p) { *p = N; }\n");
    for (const char *const *folder = STRINGS("a", "longer"); *folder; folder++)
        expect_contains(
            expect_as_plain(
                &nvrtc_13,
                format("CreateProgram /%s/k.cu k.cu\nAddNameExpression k<sizeof(__FILE__)>\n"
                       "CompileProgram -arch=sm_90\noutput GetCUBIN\n",
                       *folder)),
            "CompileProgram: 0");
}

Test(folder, a_header_in_the_new_one_is_found)
{
    put_file("k.cu", "#include \"h.h\"\n__global__ void k(int *p) { *p = VALUE; }\n");
    put_file("inc/h.h", "#define VALUE 1\n");
    put_file("../c/h.h", "#define VALUE 2\n");
    put_file("../d/h.h", "#define VALUE 3\n");
    const char *first = compile_in(&nvrtc_13, "a", "-Iinc");
    cr_expect_str_eq(compile_in(&nvrtc_13, "b", "-Iinc"), first);
    cr_expect_eq(counter("hits"), 1);
    const char *shadowed = compile_in(&nvrtc_13, "c", "-Iinc");
    cr_expect_str_neq(shadowed, first);
    cr_expect_str_neq(compile_in(&nvrtc_13, "d", "-Iinc"), shadowed);
}
