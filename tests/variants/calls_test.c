/* Which function a call reaches, from the machine code of both vendors and by running the host's.
 */
#include "tests/support/modules.h"

SANDBOX_SUITE(variants);

#define OMP "\n#pragma omp "
#define ANY " match(device={kind(any)})\n"
#define BEGIN OMP "begin declare variant"
#define END OMP "end declare variant\n"
#define OWN " { return 111.25f; }\n"
#define RIGHT " { return 222.5f; }\n"
#define WRONG " { return 333.75f; }\n"

/* Joins the cases into one source, where each must give 222.5. One compile checks them all. */
static void expect_right(const char *arch, const char *file, const char *const (*cases)[2],
                         size_t count)
{
    struct text source = {.arena = &test_arena};
    struct text sum = {.arena = &test_arena};
    for (size_t i = 0; i < count; i++) {
        text_printf(&source, "%s\n",
                    string_replace(&test_arena, cases[i][0], "@", format("%zu", i)));
        text_printf(&sum, " + (%s == 222.5f) * %d",
                    string_replace(&test_arena, cases[i][1], "@", format("%zu", i)), 1 << i);
    }
    put_file(file, format("%s%s float value(void) { return %s; }" VALUE_KERNEL, source.data,
                          ends_with(file, ".c") ? "" : "extern \"C\"", sum.data));
    cr_expect_str_empty(must_run("accdctl compile %s --arch %s -o module", file, arch));
    cr_expect(yields(arch, "module", (float)((1 << count) - 1)), "%s:\n%s", file,
              equals(arch, "host")
                  ? format("%a", ((float (*)(void))host_symbol("module", "value"))())
                  : machine_code(arch, "module"));
}

EVERY_TARGET_TEST(variants, forms_of_c_and_cxx)
{
    static const char *const cases[][2] = {
        {"float v@(float x)" RIGHT OMP "declare variant(v@)" ANY "float f@(float x)" OWN, "f@(1)"},
        {"static inline float v@(float x, int *p)" RIGHT OMP "declare variant(v@)" ANY
         "static inline float f@(float, int *);\nstatic inline float f@(float x, int *p)" OWN,
         "f@(1, 0)"},
        {OMP "declare variant(f@: v@)," ANY "float f@(float (*)(int), const float[4]);\nfloat "
             "v@(float (*g)(int), const float *a)" RIGHT,
         "f@(0, 0)"},
        {"#define USE(v, k) _Pragma(#k)\n#define KIND any\n#define NAME v@\nfloat v@(void)" RIGHT
         "USE(v, omp declare variant(NAME) match(device={kind(KIND)})) float f@(void)" OWN,
         "f@()"},
        {"enum { E@ = 2, F@ };\ntypedef double real@;\nfloat v@(void)" RIGHT
         "float w@(void)" WRONG OMP
         "declare variant(w@) match(device={kind(any)}, user={condition(score(2): 1)})" OMP
         "declare variant(v@) match(user={condition(score(F@): sizeof(real@) == 8 && \\\n"
         "ACCD_DEVICE_ARCH > 0)})\nfloat f@(void)" OWN,
         "f@()"},
        {"float w@(void) { return __not_on_any_target(); }" OMP
         "declare variant(w@) match(device={kind(fpga)})\nfloat f@(void)" RIGHT,
         "f@()"},
        {"float v@(void)" RIGHT OMP "declare variant(v@)" ANY "float m@(void)" WRONG OMP
         "declare variant(m@)" ANY "float f@(void) { return __only_on_no_target(); }",
         "(*&f@)()"},
        {"float f@(float x)" OWN BEGIN ANY "static inline float f@(float x)" RIGHT END, "f@(1)"},
        {BEGIN ANY "float f@(float x)" RIGHT END "static float f@(float x)" OWN, "f@(1)"},
        {BEGIN ANY "float f@(void)" RIGHT END BEGIN
                   " match(device={kind(fpga)})\n} ) this is not C [ `\n#pragma acc nonsense" BEGIN
                   " match(construct={simd})\nfloat f@(void)" WRONG END END,
         "f@()"},
        {BEGIN " match(user={condition(score(1): 1)})\nfloat f@(void)" WRONG END BEGIN
               " match(user={condition(score(2): 1)})" BEGIN ANY "float f@(void)" RIGHT END END,
         "f@()"},
        {"float w@(void)" WRONG OMP "declare variant(w@)" ANY "float f@(void)" OWN BEGIN
         " match(user={condition(score(1): 1)})\nfloat f@(void)" RIGHT END,
         "f@()"},
        {BEGIN ANY "float f@(void)" WRONG END "float v@(void)" RIGHT OMP
                   "declare variant(v@) match(user={condition(1)})\nfloat f@(void)" OWN,
         "f@()"},
        {BEGIN ANY "float f@(void)" RIGHT END "#pragma acc routine seq\nfloat f@(void)" OWN,
         "f@()"},
        {OMP "declare target\nfloat f@(void)" RIGHT OMP "end declare target" OMP
             "declare target enter(f@)" OMP "begin declare target device_type(any)" OMP
             "end declare target",
         "f@()"},
        {"#include <math.h>\ndouble v@(double x)" RIGHT OMP "declare variant(v@)" ANY
         "double cos(double);",
         "cos(0.0)"},
        {"float v@(int n)" RIGHT OMP "declare variant(v@)" ANY "float f@(int v@)" OWN, "f@(1)"},
        {"double v@(double x)" RIGHT OMP "declare variant(v@)" ANY
         "static double tan(double x)" OWN,
         "tan(0.0)"},
        {"static const int size@ = 4;\nfloat v@(void)" RIGHT OMP
         "declare variant(v@) match(user={condition(size@ > 2)})\nfloat f@(void)" OWN,
         "f@()"},
        {BEGIN ANY "static inline double fabs(double x)" RIGHT END, "fabs(1.0)"},
    };
    expect_right(arch, "forms.c", cases, COUNT_OF(cases));
    expect_right(arch, "forms.cpp", cases, COUNT_OF(cases));
}

EVERY_TARGET_TEST(variants, forms_of_cxx)
{
    static const char *const cases[][2] = {
        {"float v@(float)" RIGHT "float v@(int)" WRONG OMP "declare variant(v@)" ANY
         "float f@(float)" OWN "float f@(int)" RIGHT,
         "(f@(1.f) + f@(1)) / 2"},
        {"namespace a@ { float v(const float &) noexcept" RIGHT "}\nnamespace b@ {" OMP
         "declare variant(a@::v)" ANY "inline float f(const float & = 1) noexcept" OWN "}",
         "b@::f()"},
        {"template <class T> T v@(T)" RIGHT OMP "declare variant(v@<float>)" ANY
         "float f@(float)" OWN,
         "f@(1)"},
        {"float f@(float)" OWN "float f@(int)" RIGHT BEGIN ANY "float f@(float)" RIGHT END,
         "(f@(1.f) + f@(1)) / 2"},
        {"template <class T> T f@(T x)" OWN "template <class T> T f@(T *x)" RIGHT BEGIN ANY
         "template <typename U> U f@(U y)" RIGHT END,
         "(f@(1.f) + f@((float *)0)) / 2"},
        {"float f@(int n = 1)" OWN BEGIN ANY "constexpr float f@(int n = 1)" RIGHT END, "f@()"},
        {BEGIN ANY "inline float f@()" RIGHT END "extern \"C\" float f@()" OWN, "f@()"},
        {"namespace n@ { float f()" OWN "}\nfloat f()" RIGHT BEGIN ANY
         "namespace n@ { float f()" RIGHT "}" END,
         "(f() + n@::f()) / 2"},
        {"#include <math.h>" BEGIN ANY "float sin(float x)" RIGHT END,
         "(sin(1.f) + std::sin(1.f)) * 4 / sizeof(sin(0.0))"},
        {"template <bool> struct if@ {};\ntemplate <> struct if@<true> { typedef float type; };\n"
         "template <class T> typename if@<sizeof(T) == 4>::type f@(T)" OWN
         "template <class T> typename if@<sizeof(T) == 8>::type f@(T)" RIGHT BEGIN ANY
         "template <class T> typename if@<sizeof(T) == 4>::type f@(T)" RIGHT END,
         "(f@(1.f) + f@(1.0)) / 2"},
        {"struct s@ {};\nfloat operator+(s@, s@)" OWN BEGIN ANY "float operator+(s@, s@)" RIGHT END,
         "(s@() + s@())"},
        {"namespace c@ { constexpr int width = 4 * 8; }\nusing real@ = float;\nauto f@()" OWN BEGIN
         " match(user={condition(c@::width == 8 * sizeof(real@))})\nauto f@()" RIGHT END,
         "f@()"},
        {"template <class A, class B> struct pair@;\n"
         "template <class T = pair@<int, int>, int N = (2 > 1)> float f@()" OWN BEGIN ANY
         "template <class T = pair@<int, int>, int N = (2 > 1)> float f@()" RIGHT END,
         "f@()"},
        {"#include <cstddef>\nconstexpr int n@ = 1;\nnamespace a@ { constexpr std::size_t n@{2};\n"
         "enum class mode { fast, exact }; enum class order { exact, fast };\n"
         "constexpr mode chosen = mode::fast; }\nnamespace b@ { enum { n@ = 3 }; }\nfloat f@()" OWN
             BEGIN
         " match(user={condition(n@ == 1 && a@::n@ == 2 && a@::chosen == a@::mode::fast)})\n"
         "float f@()" RIGHT END,
         "f@()"},
    };
    expect_right(arch, "forms.cpp", cases, COUNT_OF(cases));
}

EVERY_TARGET_TEST(variants, each_target_gets_its_own)
{
    put_file("k.c",
             "float nvidia(void) { return 1.25f; }\nfloat amd(void) { return 2.25f; }\n"
             "float cpu(void) { return 3.25f; }\nfloat gpu(void)" WRONG OMP
             "declare variant(gpu) match(device={kind(gpu)})" OMP
             "declare variant(nvidia) match(device={isa(sm_90)})" OMP
             "declare variant(amd) match(device={arch(gcn)}, implementation={vendor(llvm)})" OMP
             "declare variant(cpu) match(device={kind(cpu)})\nfloat value(void)" OWN VALUE_KERNEL);
    must_run("accdctl compile k.c --arch %s -o module", arch);
    cr_expect(yields(arch, "module",
                     is_nvidia(arch)        ? 1.25f
                     : equals(arch, "host") ? 3.25f
                                            : 2.25f));
}

EVERY_TARGET_TEST(variants, a_variant_holds_in_every_source)
{
    put_file("f.h",
             "#ifdef __cplusplus\nextern \"C\" {\n#endif\nfloat v(float);" OMP
             "declare variant(v)" ANY "float f(float);\nfloat g(void);" BEGIN ANY
             "static inline float g(void) { return 20; }" END "#ifdef __cplusplus\n}\n#endif\n");
    put_file("a.c", "#include \"f.h\"\nfloat h(void);\nfloat value(void) { return f(1) + g() + "
                    "h(); }" VALUE_KERNEL);
    put_file("b.cpp", "#include \"f.h\"\nfloat v(float x) { return 101.25f * x; }\n");
    put_file("c.c", "float f(float x)" OWN "float g(void)" OWN "float h(void) { return f(1); }");
    const char *report =
        must_run("accdctl compile a.c b.cpp c.c --arch %s -o module --explain", arch);
    expect_lacks(report, "lost");
    cr_expect(yields(arch, "module", 222.5f));
}

EVERY_TARGET_TEST(variants, a_bind_takes_precedence_where_it_applies)
{
    put_file("k.c", "float bound(void) { return 1.25f; }\nfloat asked(void) { return 3.25f; }" BEGIN
                    " match(device={kind(any)})\nfloat value(void)" RIGHT END
                    "#pragma acc routine seq device_type(nvidia) bind(bound)\nfloat value(void)" OWN
                        VALUE_KERNEL);
    must_run("accdctl compile k.c --arch %s -o module", arch);
    cr_expect(yields(arch, "module", is_nvidia(arch) ? 1.25f : 222.5f));
    must_run("accdctl compile k.c --arch %s -o module --bind value=asked", arch);
    cr_expect(yields(arch, "module", equals(arch, "host") ? 222.5f : 3.25f));
}

EVERY_TARGET_TEST(variants, a_variant_with_another_signature_is_refused)
{
    for (const char *const *file = STRINGS("k.c", "k.cpp"); *file; file++) {
        put_file(*file, "float v(double x)" WRONG "#pragma omp declare variant(v)" ANY
                        "float f(float x)" OWN);
        const struct ran ran = run("accdctl compile %s --arch %s -o module", *file, arch);
        cr_expect_eq(ran.status, 1);
        expect_contains(ran.output, format("%s:2: error: 'v' cannot be a variant of 'f'", *file));
        expect_contains(ran.output, "float(double)");
    }
}

Test(variants, the_host_compiler_is_the_vendor)
{
    need(run("command -v clang++").status == 0, "clang");
    put_file(
        "k.cpp",
        "#include <math.h>\ndouble gnu(double) { return 1; }\ndouble llvm(double) { return 2; }" OMP
        "declare variant(gnu) match(implementation={vendor(gnu)})" OMP
        "declare variant(llvm) match(implementation={vendor(llvm)})\ndouble cos(double);\n"
        "extern \"C\" float value() { return cos(1.5); }");
    must_run("ACCD_CXX=g++ accdctl compile k.cpp --arch host -o gnu && "
             "ACCD_CXX=clang++ accdctl compile k.cpp --arch host -o llvm");
    cr_expect(yields("host", "gnu", 1));
    cr_expect(yields("host", "llvm", 2));
}

Test(variants, the_compiler_confirms_a_condition)
{
    put_file("k.c", BEGIN " match(user={condition(-1 < 0u)})" END);
    const struct ran ran = run("accdctl compile k.c --arch host -o module");
    cr_expect_eq(ran.status, 1);
    expect_contains(ran.output, "accd cannot evaluate this selector");
    put_file("k.c", "const unsigned most = -1;" BEGIN " match(user={condition(most < 0)})" END);
    cr_expect_eq(run("accdctl compile k.c --arch host -o module").status, 1);
}

static const char *code_of(const char *arch, const char *file, const char *source)
{
    put_file(file, source);
    cr_expect_str_empty(must_run("accdctl compile %s --arch %s -o module", file, arch));
    return machine_code(arch, "module");
}

GPU_TEST(variants, a_variant_of_sin_leaves_the_float_overload_alone)
{
    const char *variant = "#include <math.h>" BEGIN " match(device={arch(nvptx)})\n"
                          "double sin(double s) { return __nv_%s(s); }" END "%s";
    const char *kernel = "__global__ void k(double *d, float *f) { *d = %s(*d); *f = %s(*f); }";
    /* The cosine shows that the variant is called. */
    for (const char *const *called = STRINGS("sin", "cos"); *called; called++)
        cr_expect_str_eq(
            code_of(arch, "k.cpp", format(variant, *called, format(kernel, "sin", "sin"))),
            code_of(arch, "k.cpp", format(kernel, is_nvidia(arch) ? *called : "sin", "sinf")));
}

Test(variants, a_variant_of_sin_leaves_the_float_overload_alone_on_host)
{
    put_file("k.cpp", "#include <math.h>" BEGIN ANY "double sin(double s) { return 222; }" END
                      "volatile float zero;\nextern \"C\" float value() "
                      "{ return sin(0.0) + std::sin((double)zero) + sin(zero) + sin(0.f); }");
    must_run("accdctl compile k.cpp --arch host -o module");
    cr_expect(yields("host", "module", 444));
}

EVERY_TARGET_TEST(variants, a_definition_of_a_built_in_name_is_used_as_written)
{
    static const char *const cases[][2] = {
        {"#include <math.h>\ndouble rnorm3d(double a, double b, double c)" RIGHT,
         "rnorm3d(1, 2, 2)"},
        {"static inline float rsqrtf(float x)" RIGHT, "rsqrtf(4)"},
        {"float sqrtf(float x)" RIGHT, "sqrtf(4)"},
        {"double floor(double x)" RIGHT, "floor(4.0)"},
        {"double sinpi(double x);\nstatic float early(void) { return sinpi(1.0); }\n"
         "double sinpi(double x)" RIGHT,
         "early()"},
        {"static inline double cbrt(double x)" RIGHT, "cbrt(8.0)"},
        {"float normf(int n, const float *p)" RIGHT, "normf(0, 0)"},
        {"static float __saturatef(float x)" RIGHT, "__saturatef(4)"},
        {"float norm3df(float a, float b, float c)" OWN BEGIN ANY
         "float norm3df(float a, float b, float c)" RIGHT END,
         "norm3df(1, 2, 2)"},
    };
    expect_right(arch, "own.c", cases, COUNT_OF(cases));
    expect_right(arch, "own.cpp", cases, COUNT_OF(cases));
}

GPU_TEST(variants, a_built_in_name_can_be_handed_to_the_vendor)
{
    const char *own = "double rnorm3d(double a, double b, double c)" OWN;
    const char *kernel = "__global__ void k(double *p) { *p = rnorm3d(p[0], p[1], p[2]); }";
    const char *vendors = is_nvidia(arch) ? "__nv_rnorm3d" : "__ocml_rlen3_f64";
    const char *direct = code_of(arch, "k.c", kernel);
    for (const char *const *directive = STRINGS(
             "#pragma acc routine seq bind(%s)\n", OMP "declare variant(%s)" ANY,
             BEGIN ANY "double rnorm3d(double a, double b, double c) { return %s(a, b, c); }" END);
         *directive; directive++)
        cr_expect_str_eq(
            code_of(arch, "k.c", format("%s%s%s", format(*directive, vendors), own, kernel)),
            direct, "%s", *directive);
}

EVERY_TARGET_TEST(variants, declare_target_places_variables_and_functions)
{
    put_file("k.cpp",
             OMP "declare target\nfloat scale = 2;\nconst int steps = 3;\nclass later;" OMP
                 "end declare target\nstatic float table[4];" OMP "declare target(table)" OMP
                 "begin declare target device_type(nohost)\nint lane() { return threadIdx.x; }" OMP
                 "end declare target" OMP "begin declare target device_type(host)\n"
                 "void pause() { asm(\"\" ::: \"cc\", \"memory\"); __builtin_cpu_init(); }" OMP
                 "end declare target\nextern \"C\" float value() "
                 "{ table[steps] += scale++; return 222.5f; }" VALUE_KERNEL);
    cr_expect_str_empty(must_run("accdctl compile k.cpp --arch %s -o module", arch));
    cr_expect(yields(arch, "module", 222.5f));
}

Test(variants, headers_may_be_included_in_a_block)
{
    put_file("k.cpp", BEGIN " match(device={kind(cpu)})\n#include <algorithm>\n#include <cmath>\n"
                            "extern \"C\" float value() { return std::max(1.f, 222.5f); }" END);
    const char *report = must_run("accdctl compile k.cpp --arch host -o module --explain");
    cr_expect(starts_with(report, "value() -> value at k.cpp:5"), "%.2000s", report);
    cr_expect(yields("host", "module", 222.5f));
}

EVERY_TARGET_TEST(variants, the_example_library_uses_the_instructions_of_each_target)
{
    cr_expect_str_empty(must_run(
        "accdctl compile '" SOURCE_FOLDER "/examples/portable/shade.c' --arch %s -o module", arch));
    if (equals(arch, "host")) {
        float (*brightness)(const float *, unsigned) = host_symbol("module", "brightness");
        cr_expect_float_eq(brightness((float[]){0, 0, 0.75f}, 0xffffff), 0.4756828f, 1e-6f);
        return;
    }
    const char *code = machine_code(arch, "module");
    for (const char *const *instruction = is_nvidia(arch)
                                              ? STRINGS("IDP.4A", "MUFU.EX2", "MUFU.RSQ", "CCTL")
                                              : STRINGS("v_dot4_u32_u8", "v_exp_f32", "v_rsq_f32");
         *instruction; instruction++)
        expect_contains(code, *instruction);
}
