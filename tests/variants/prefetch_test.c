/* The cache directive: prefetches in the machine code, and no change to any result. */
#include "tests/support/modules.h"
#include "tests/variants/lowering.h"

SANDBOX_SUITE(prefetch);

#define CACHE "\n#pragma acc cache"

static int count_in(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static const char *code_with(const char *arch, const char *directive)
{
    put_file(
        "k.c",
        format("#define N 64\nfloat f(const float *restrict new, float m[][100], int i) {"
               "%s\nreturn new[i]; }\n#if ACCD_DEVICE_KIND == ACCD_KIND_GPU\n"
               "__global__ void k(float *p, float m[][100], int i) { *p = f(p, m, i); }\n#endif",
               directive));
    cr_expect_str_empty(must_run("accdctl compile k.c --arch %s -o module", arch));
    return equals(arch, "host") ? must_run("objdump -d module") : machine_code(arch, "module");
}

#define THREE_ARRAYS CACHE "(readonly: new[i + 1:N], m[i][:32])" CACHE "(m[(i + 3) * 2 + 1][50])"

Test(prefetch, each_cache_line_is_fetched_on_nvidia)
{
    need_compiler("sm_90");
    cr_expect_eq(count_in(code_with("sm_90", THREE_ARRAYS), "CCTL.E.PF1"), 2 + 1 + 1);
    cr_expect_eq(count_in(code_with("sm_90", CACHE "(new[i:1000000])"), "CCTL.E.PF1"), 8);
}

Test(prefetch, each_cache_line_is_fetched_on_host)
{
    const char *code = code_with("host", THREE_ARRAYS);
    cr_expect_eq(count_in(code, "\tprefetch") + count_in(code, "\tprfm"), 4 + 2 + 1, "%s", code);
}

Test(prefetch, only_an_amd_gpu_that_has_prefetches_gets_them)
{
    need_compiler("gfx90a");
    expect_contains(code_with("gfx1201", THREE_ARRAYS), "s_prefetch_data");
    cr_expect_str_eq(code_with("gfx90a", THREE_ARRAYS), code_with("gfx90a", ""));
}

/* Any of these would crash, or change the count, if its directive were evaluated or moved a body.
 */
static const char hazards[] =
    "struct list { float *data; struct list *next; };\nstatic int count;\n"
    "int step(void) { return ++count; }\n"
    "static float run(float *a, float **rows, int *index, struct list *list, int zero) {\n"
    "float local[4] = {0}; struct list head = {local, 0};\nfor (int i = 0; i < 2; i++) {" CACHE
    "(a[i:4], a[-100000:zero - 5], rows[i][0:4], a[index[i]:1], a[*index:1], a[(int)*index])" CACHE
    "(list->data[0:4], a[i / zero:1], a[0:i % zero], a[step():1], local[i ? 1 : 2:2], "
    "head.data[i], list[i].data[0:4], list[i].next->data[i], list[0:2].data)\n"
    "count += 1; }\nif (zero)" CACHE "(a[0])\ncount += 10;\nelse" CACHE "(a[0])\ncount += 20;\n"
    "while (zero)" CACHE "(a[0])\ncount += 40;\n"
    "switch (zero) { case 0:" CACHE "(a[0])\n; }\nswitch (zero) case 1:" CACHE
    "(a[0])\ncount += 80;\nreturn count + local[0] + head.data[1]; }\n";

EVERY_TARGET_TEST(prefetch, no_result_changes)
{
    const char *zero = equals(arch, "host") ? "volatile" : "";
    const char *call = format("float value(void) { %s int zero = 0; count = 0; "
                              "return run(0, 0, 0, 0, zero) + more(); }" VALUE_KERNEL,
                              zero);
    put_file("k.c", format("%sstatic int more(void) { return 3; }\n%s", hazards, call));
    put_file(
        "k.cpp",
        format("#pragma omp declare target\n%s#pragma omp end declare target\n"
               "struct view { float *p; float &operator[](int) const { step(); return *p; }\n"
               "int get() const {" CACHE "(this->p[0:2])\nreturn 1; }\n"
               "static constexpr int one(const int *a) {" CACHE "(a[0])\nreturn 1; } };\n"
               "template <class T> int use(const T &v) {" CACHE "(v[0:2])\nreturn 1; }\n"
               "static int more() { constexpr int one = view::one(nullptr); const int before = "
               "count;\n"
               "const int sum = one + view().get() + use(view()); return sum + count - before; }\n"
               "extern \"C\" %s",
               hazards, call));
    for (const char *const *file = STRINGS("k.c", "k.cpp"); *file; file++) {
        cr_expect_str_empty(must_run("accdctl compile %s --arch %s -o module %s", *file, arch,
                                     is_nvidia(arch) ? "" : "-- -Wall"));
        cr_expect(yields(arch, "module", 25), "%s", *file);
    }
}

EVERY_TARGET_TEST(prefetch, the_compiler_checks_names_and_types)
{
    for (const char *const *wrong = STRINGS("b[0:1]", "x[0:1]", "a[j:1]", "a[0:x]", "a[0][0]");
         *wrong; wrong++) {
        put_file("k.c", format("float f(float *a, float x) {" CACHE "(%s)\nreturn *a; }", *wrong));
        const struct ran ran = run("accdctl compile k.c --arch %s -o module", arch);
        cr_expect_eq(ran.status, 1, "%s", *wrong);
        expect_contains(ran.output, "k.c:2:");
    }
}

Test(prefetch, a_declaration_after_a_label_keeps_its_scope)
{
    put_file(
        "k.cpp",
        "float x = 1, a[1];\nextern \"C\" float value() { switch (3) { default: case 1 + 2:" CACHE
        "(a[0])\nfloat x = 2; return x; } }");
    must_run("accdctl compile k.cpp --arch host -o module");
    cr_expect(yields("host", "module", 2));
}

Test(prefetch, wrong_directives_are_errors_on_every_target)
{
    static const char *const cases[][2] = {
        {"", "expected '('"},
        {"()", "the name of an array"},
        {"(a)", "takes elements and subarrays"},
        {"(a[])", "needs an index"},
        {"(a[i:])", "needs a length"},
        {"(a[i:-1])", "may not be negative"},
        {"(a[i:4:2])", "expected ']'"},
        {"(a[i].)", "the name of a member"},
        {"(a[i:4)", "expected ']'"},
        {"(a[i++:4])", "side effects"},
        {"(a[i:n = 4])", "side effects"},
        {"(writeonly: a[i])", "the only modifier"},
        {"(a[i]) seq", "unexpected 'seq'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_error_everywhere(format("void f() {" CACHE "%s\n}", cases[i][0]), 2, cases[i][1]);
    expect_error_everywhere("float a[4];" CACHE "(a[0])\nvoid f();", 2, "among the statements");
    expect_error_everywhere("int f() { return 1 +" CACHE "(a[0])\n2; }", 2, "among the statements");
}

EVERY_TARGET_TEST(prefetch, it_goes_with_a_body_that_is_replaced)
{
    put_file("k.c",
             "float v(void) { return 222.5f; }\n"
             "#pragma omp declare variant(v) match(device={kind(any)})\n"
             "float value(void) { float a[1] = {1};" CACHE "(a[0])\nreturn *a; }" VALUE_KERNEL);
    must_run("accdctl compile k.c --arch %s -o module", arch);
    cr_expect(yields(arch, "module", 222.5f));
}
