/* Bindings, proved from the machine code of the real vendor compilers. */
#include "tests/support/modules.h"

SANDBOX_SUITE(binding);

/* In each source, CALL(x) is a call to the routine, or with -DDIRECT to what it should be bound to.
 * The routine's own body multiplies by 111.25, and the right target by 222.5. */
#define KERNEL "\n__global__ void k(float *p) { p[threadIdx.x] = CALL(p[threadIdx.x]); }\n"
#define CALLS(bound, direct) \
    "\n#ifdef DIRECT\n#define CALL(x) " direct "\n#else\n#define CALL(x) " bound "\n#endif" KERNEL
#define OWN_BODY " { return x * 111.25f; }\n"
#define RIGHT_BODY " { return x * 222.5f; }\n"
#define WRONG_BODY " { return x * 333.75f; }\n"

struct bound_case {
    const char *file;
    const char *source;
    const char *arguments;
};

static void expect_bound(const char *arch, struct bound_case bound)
{
    put_file(bound.file, bound.source);
    const char *command = format("accdctl compile %s %s --arch %s", bound.file,
                                 bound.arguments ? bound.arguments : "", arch);
    const char *log =
        must_run("%s -o bound && %s -o direct -DDIRECT >/dev/null 2>&1", command, command);
    cr_expect_str_empty(log, "%s warns:\n%s", bound.file, log);
    const char *code = machine_code(arch, "bound");
    cr_expect(has_constant(code, 222.5f), "%s lacks the target:\n%s", bound.file, code);
    cr_expect_not(has_constant(code, 111.25f) || has_constant(code, 333.75f),
                  "%s calls the wrong function", bound.file);
    cr_expect_str_eq(code, machine_code(arch, "direct"), "%s differs from a direct call",
                     bound.file);
}

static void expect_all_bound(const char *arch, const struct bound_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++)
        expect_bound(arch, cases[i]);
}

GPU_TEST(binding, c_forms)
{
    static const struct bound_case cases[] = {
        {"defined_later.c",
         "#pragma acc routine seq bind(fast)\nfloat f(float x)" OWN_BODY
         "float fast(float x);" CALLS("f(x)", "fast(x)") "float fast(float x)" RIGHT_BODY},
        {"string.c",
         "#pragma acc routine seq bind(\"fast\")\nstatic float f(float x)" OWN_BODY
         "#pragma acc routine seq nohost\nfloat fast(float x)" RIGHT_BODY CALLS("f(x)", "fast(x)")},
        {"named.c",
         "float f(float);\n#pragma acc routine(f) vector bind(fast)\nfloat f(float x)" OWN_BODY
         "static inline float fast(float x)" RIGHT_BODY CALLS("f(x)", "fast(x)")},
        {"no_body.c", "#pragma acc routine gang(dim:2) bind(fast)\nextern float f(float);\n"
                      "float fast(float x)" RIGHT_BODY CALLS("f(x)", "fast(x)")},
        {"host_only_body.c",
         "#include <stdio.h>\nstatic void note(FILE *to) { fputs(\"slow\", to); }\n"
         "#pragma acc routine seq bind(fast)\n__attribute__((noinline)) float f(float x)\n"
         "{\n#pragma unroll\n  for (;;) note(stderr);\n  __asm__(\"cpuid\");\n}\n"
         "float fast(float x)" RIGHT_BODY
         "int main(void) { note(stdout); }" CALLS("f(x)", "fast(x)")},
        {"implicit_caller.c",
         "#pragma acc routine seq bind(fast)\nfloat f(float x)" OWN_BODY
         "float fast(float x)" RIGHT_BODY
         "static float helper(float x) { return f(x); }" CALLS("helper(x)", "fast(x)")},
        {"builtin_name.c", "#include <math.h>\n#pragma acc routine(sinf) seq bind(fast)\n"
                           "float fast(float x)" RIGHT_BODY CALLS("sinf(x)", "fast(x)")},
        {"intrinsic_name.c", "#pragma acc routine seq bind(fast)\nfloat __expf(float x)" OWN_BODY
                             "#pragma acc routine seq bind(same)\nfloat isnan(float);\nfloat "
                             "same(float x) { return x; }\n"
                             "float fast(float x)" RIGHT_BODY CALLS("__expf(isnan(x))", "fast(x)")},
        {"by_request.c",
         "float f(float x)" OWN_BODY "float fast(float x)" RIGHT_BODY
         "float other(float x)" WRONG_BODY CALLS("f(x)", "fast(x)"),
         "--bind f=other --bind 'f=\"fast\"@nvidia,radeon' --bind f=other@sm_80,gfx942"},
        {"request_overrides.c",
         "#pragma acc routine seq bind(other)\nfloat f(float x)" OWN_BODY
         "float fast(float x)" RIGHT_BODY
         "float other(float x)" WRONG_BODY CALLS("f(x)", "fast(x)"),
         "--bind f=fast"},
    };
    expect_all_bound(arch, cases, COUNT_OF(cases));
}

GPU_TEST(binding, cxx_forms)
{
    static const struct bound_case cases[] = {
        {"overloads.cpp",
         "using real = float;\n#pragma acc routine seq bind(fast)\nreal f(const real, int = 1) "
         "noexcept;\n"
         "double f(double x, int)" WRONG_BODY "float f(float x, signed int n) noexcept" OWN_BODY
         "double fast(double x, int)" WRONG_BODY
         "float fast(float x, int)" RIGHT_BODY CALLS("f(x)", "fast(x, 1)")},
        {"namespaces.cpp",
         "float fast(float x)" WRONG_BODY
         "namespace app { inline namespace v1 { float f(float); } }\n"
         "namespace lib { namespace {\nfloat fast(float x)" RIGHT_BODY
         "#pragma acc routine(app::f) seq bind(fast)\n} }\nfloat app::f(float x)" OWN_BODY CALLS(
             "app::f(x)", "lib::fast(x)")},
        /* One name, as the language has it and as a symbol, is two functions. */
        {"identifier_is_mangled.cpp",
         "namespace c { extern \"C\" float fast(float x)" WRONG_BODY
         "}\nfloat fast(float x)" RIGHT_BODY
         "#pragma acc routine seq bind(fast)\nfloat f(float x)" OWN_BODY CALLS("f(x)", "fast(x)")},
        {"string_is_not.cpp",
         "namespace c { extern \"C\" float fast(float x)" RIGHT_BODY
         "}\nfloat fast(float x)" WRONG_BODY
         "#pragma acc routine seq bind(\"fast\")\nfloat f(float x)" OWN_BODY CALLS("f(x)",
                                                                                   "c::fast(x)")},
        {"mangled_string.cpp",
         "namespace lib { float fast(float x)" RIGHT_BODY "float fast(double x)" WRONG_BODY
         "}\n#pragma acc routine seq bind(\"_ZN3lib4fastEf\")\nfloat f(float x)" OWN_BODY CALLS(
             "f(x)", "lib::fast(x)")},
        {"structs.cu", "struct v { float a, b; };\n#pragma acc routine seq bind(fast)\n"
                       "__host__ __device__ inline auto operator*(v s, const v &r) -> v { return "
                       "{s.a * 111.25f, r.b}; }\n"
                       "__device__ v fast(v s, const v &r) { return {s.a * 222.5f, r.b}; }" CALLS(
                           "(v{x, 1} * v{2, x}).a", "fast(v{x, 1}, v{2, x}).a")},
        {"aliases.cpp",
         "namespace lib { float f(float); float fast(float x)" RIGHT_BODY "}\nnamespace l = lib;\n"
         "namespace other { float fast(float x)" WRONG_BODY
         "}\nnamespace unrelated { using namespace other; }\n"
         "#pragma acc routine(l::f) seq bind(l::fast)\nfloat l::f(float x) { return fast(x) * "
         "111.25f; }" CALLS("l::f(x)", "l::fast(x)")},
        {"template_target.cpp",
         "template <class T> T fast(T x)" RIGHT_BODY
         "#pragma acc routine seq bind(fast)\nconstexpr float f(float x)" OWN_BODY
         "template <class T> T twice(T x) { return f(x); }" CALLS("twice(x)", "fast(x)")},
        {"builtin_overload.cpp",
         "#include <cmath>\n#pragma acc routine seq bind(fast)\nfloat sqrt(float);\n"
         "float fast(float x)" RIGHT_BODY CALLS("std::sqrt(x)", "fast(x)")},
    };
    expect_all_bound(arch, cases, COUNT_OF(cases));
}

#define TARGETS "float fast(float x)" RIGHT_BODY "float other(float x)" WRONG_BODY
#define SELECTS(clauses) \
    "#pragma acc routine " clauses "\nfloat f(float x)" OWN_BODY TARGETS CALLS("f(x)", "fast(x)")

GPU_TEST(binding, device_types)
{
    static const struct bound_case cases[] = {
        {"list.c", SELECTS("seq device_type(radeon, nvidia) bind(fast)")},
        {"vendor_over_star.c", SELECTS("seq dtype(NVIDIA,Radeon) bind(fast) dtype(*) bind(other)")},
        {"arch_over_vendor.c", SELECTS("seq bind(other) device_type(sm_90, gfx90a) bind(fast) "
                                       "device_type(nvidia, radeon) bind(other)")},
        {"other_arch.c",
         SELECTS("bind(fast) device_type(sm_80, gfx942) worker bind(other) device_type(*) seq")},
    };
    expect_all_bound(arch, cases, COUNT_OF(cases));

    put_file("unbound.c", SELECTS("seq device_type(sm_80, gfx942) bind(fast)"));
    must_run("accdctl compile unbound.c --arch %s -o unbound", arch);
    cr_expect(has_constant(machine_code(arch, "unbound"), 111.25f));
}

#define DEFINITIONS "\nfloat f(float x)" OWN_BODY TARGETS CALLS("f(x)", "fast(x)")

GPU_TEST(binding, preprocessor)
{
    put_file(
        "include/api.h",
        "#pragma once\n#if ACCD_DEVICE_VENDOR == ACCD_VENDOR_HOST\n"
        "#pragma acc routine seq bind(other)\n#elif defined(_OPENACC)\n"
        "#pragma acc routine seq \\\n  bind(fast) /* two\nlines */\n#endif\nfloat f(float);\n");
    put_file("twice.h", "_Pragma(\"acc routine seq bind(TARGET)\") float NAME(float);\n#undef "
                        "TARGET\n#undef NAME\n");
    static const struct bound_case cases[] = {
        {"header.c", "#include <api.h>\n#include <api.h>" DEFINITIONS, "-Iinclude"},
        {"operator.c", "#define ACC(x) _Pragma(#x)\n#define BOUND(to) ACC(acc routine seq "
                       "bind(to))\nBOUND(fast)" DEFINITIONS},
        {"redefined.c", "#define TO other\n#undef TO\n#define TO fast\n#define LEVEL seq\n"
                        "#pragma acc routine LEVEL bind(TO)\nfloat f(float);\n#undef TO\n#define "
                        "TO other" DEFINITIONS},
        {"pasted.c",
         "#define QUOTE(x) #x\n#define SYMBOL(a, b) QUOTE(a##b)\n"
         "#pragma acc routine seq device_type(WHERE) bind(SYMBOL(fa, st))" DEFINITIONS,
         "-DWHERE=nvidia,radeon"},
        {"included_twice.c",
         "#define TARGET other\n#define NAME g\n#include \"twice.h\"\n"
         "#define TARGET fast\n#define NAME f\n#include \"twice.h\"" DEFINITIONS},
        {"not_directives.cpp",
         "const char *const text = R\"(\n#pragma acc parallel\n)\";\n"
         "/*\n#pragma acc kernels\n*/\n#define N 2\n#pragma acc routine seq bind(fast)\n"
         "float f(float);\nfloat sum(float *p) {\n#pragma unroll N\n"
         "for (int i = 0; i < 4; i++) p[0] += text[i];\nreturn *p; }" DEFINITIONS},
    };
    expect_all_bound(arch, cases, COUNT_OF(cases));
}

GPU_TEST(binding, across_sources)
{
    put_file("v.h", "typedef struct { float a, b; } v;\n");
    put_file(
        "fast.cu",
        "#include \"v.h\"\nstatic float scale() { return 222.5f; }\n"
        "extern \"C\" __device__ float fast(float x) { return x * scale(); }\n"
        "namespace lib { __device__ __forceinline__ float pair(v s) { return s.a * scale(); }\n"
        "__device__ float pair(int x)" WRONG_BODY "}\n");
    put_file("binds_sinf.cpp", "#include <math.h>\n#pragma acc routine(sinf) seq bind(fast)\n");
    put_file(
        "body.c",
        "static float slow(void) { return 111.25f; }\nfloat f(float x) { return x * slow(); }\n");
    static const struct bound_case cases[] = {
        {"symbol.c",
         "float fast(float);\n#pragma acc routine seq bind(\"fast\")\nfloat f(float x)" OWN_BODY
             CALLS("f(x)", "fast(x)"),
         "fast.cu"},
        {"builtin_elsewhere.c", "#include <math.h>\nfloat fast(float);" CALLS("sinf(x)", "fast(x)"),
         "binds_sinf.cpp fast.cu"},
        {"third_file.c",
         "float fast(float);\n#pragma acc routine seq bind(fast)\nfloat f(float);" CALLS("f(x)",
                                                                                         "fast(x)"),
         "body.c fast.cu"},
        {"overloaded.cpp",
         "#include \"v.h\"\nextern \"C\" float fast(float);\n"
         "#pragma acc routine seq bind(lib::pair)\nfloat f(v s) { return s.a * 111.25f; }" CALLS(
             "f(v{x, 0})", "fast(x)"),
         "fast.cu"},
    };
    expect_all_bound(arch, cases, COUNT_OF(cases));
}

/* Only the compiler can tell that these are the same type. */
GPU_TEST(binding, types_spelt_in_other_ways)
{
    put_file("types.h",
             "constexpr int N = 3;\ntemplate <class T, int M = 3> struct vec { T a[M]; };\n"
             "struct config { using real = float; };\nnamespace { enum colour { red }; }\n");
    put_file("body.cpp",
             "#include \"types.h\"\nfloat f(float x, vec<float, 3> *, float (*)[3])" OWN_BODY
             "float f(float x, vec<double> *, float (*)[3])" WRONG_BODY
             "float fast(float x, vec<float, N> *, float m[][2 + 1])" RIGHT_BODY
             "float caller(float x) { return f(x, (vec<float> *)0, 0); }\n");
    static const struct bound_case cases[] = {
        {"two_sources.cpp",
         "#include \"types.h\"\n#pragma acc routine seq bind(fast)\n"
         "config::real f(config::real, vec<float> *, float m[][N]);\nfloat caller(float);\n"
         "float fast(float, vec<float> *, float (*)[3]);" CALLS("caller(x)", "fast(x, 0, 0)"),
         "body.cpp"},
        {"one_source.cpp", "#include \"types.h\"\n#pragma acc routine seq bind(fast)\nfloat "
                           "f(config::real, colour);\n"
                           "static void host_only(FILE *) {}\n"
                           "float f(decltype(1.f) x, colour) { return x * 111.25f; }\nfloat "
                           "fast(float x, colour)" RIGHT_BODY
                           "int main() { host_only(stdout); }" CALLS("f(x, red)", "fast(x, red)")},
    };
    expect_all_bound(arch, cases, COUNT_OF(cases));

    static const char by_value[] = "enum { N = %d };\ntypedef struct { float x[N]; } p;\n%s";
    put_file("a.c", format(by_value, 3, "#pragma acc routine seq bind(g)\nfloat f(p);\n"));
    put_file("b.c", format(by_value, 3, "float g(p v) { return v.x[0]; }\n"));
    must_run("accdctl compile a.c b.c --arch %s -o k", arch);
    put_file("b.c", format(by_value, 4, "float g(p v) { return v.x[0]; }\n"));
    expect_contains(run("accdctl compile a.c b.c --arch %s -o k", arch).output,
                    "a.c:3: error: cannot bind");

    static const char *const others[] = {
        "struct v { char c; float x, y; }",
        "struct __attribute__((packed)) v { char c; float x, y; }",
        "union v { char c; float x, y; }",
        "struct b { int n; }; struct v : b { char c; float x, y; }"};
    put_file(
        "a.cpp",
        "struct v { char c; float x; float y; };\n#pragma acc routine seq bind(g)\nfloat f(v);\n");
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        put_file("b.cpp", format("%s;\nfloat g(v s) { return s.x; }\n", others[i]));
        cr_expect_eq(run("accdctl compile a.cpp b.cpp --arch %s -o k", arch).status, i > 0, "%s",
                     others[i]);
    }
}

Test(binding, the_toolkits_headers_work)
{
    const char *toolkit = getenv("CUDA_HOME");
    need(run("test -f \"$CUDA_HOME/include/cuda_fp16.h\"").status == 0 && !getenv("ACCD_NVRTC"),
         "a CUDA toolkit in CUDA_HOME");
    put_file("k.cu", "#include <stdint.h>\n#include <cub/block/block_reduce.cuh>\n#include "
                     "<cuda_fp16.h>\n#include <cmath>\n"
                     "template <class T> T max(T a, T) { return a * 222.5f; }\n"
                     "#pragma acc routine seq bind(hsqrt)\n__half root(__half);\n"
                     "__global__ void k(float *p) {\nusing sum = cub::BlockReduce<float, "
                     "64>;\n__shared__ sum::TempStorage room;\n"
                     "*p = sum(room).Sum(max((float)root(p[threadIdx.x]), p[0])); }\n");
    must_run("accdctl compile k.cu --arch sm_90 -o k -I%s/include -I%s/include/cccl", toolkit,
             toolkit);
    const char *code = machine_code("sm_90", "k");
    expect_contains(code, "MUFU.SQRT");
    cr_expect(has_constant(code, 222.5f));
}

GPU_TEST(binding, device_library)
{
    put_file("k.c",
             "#include <math.h>\n#pragma acc routine seq device_type(nvidia) bind(\"__nv_rsqrtf\") "
             "device_type(radeon) bind(__ocml_rsqrt_f32)\nfloat f(float x) { return 111.25f / "
             "sqrtf(x); }" CALLS("f(x)", "DIRECT(x)"));
    must_run("accdctl compile k.c --arch %s -o bound", arch);
    must_run("accdctl compile k.c --arch %s -o direct -DDIRECT=%s", arch,
             is_nvidia(arch) ? "__nv_rsqrtf" : "__ocml_rsqrt_f32");
    const char *code = machine_code(arch, "bound");
    expect_contains(code, is_nvidia(arch) ? "MUFU.RSQ" : "v_rsq_f32");
    cr_expect_not(has_constant(code, 111.25f));
    cr_expect_str_eq(code, machine_code(arch, "direct"));
}

GPU_TEST(binding, own_definition_of_a_builtin_is_used)
{
    put_file(
        "k.c",
        "#include <math.h>\nstruct s { float cbrtf; };\nfloat early(float x) { return cbrtf(x); }\n"
        "float cbrtf(float x)" RIGHT_BODY
        "float value(void) { struct s v = {1}; return early(v.cbrtf); }" VALUE_KERNEL);
    must_run("accdctl compile k.c --arch %s -o k && cp k.c k.cpp && accdctl compile k.cpp --arch "
             "%s -o kxx",
             arch, arch);
    cr_expect(yields(arch, "k", 222.5f));
    cr_expect(yields(arch, "kxx", 222.5f));
}

GPU_TEST(binding, wrong_targets_are_errors)
{
    put_file(
        "other.c",
        "struct v { double a; };\ndouble wide(float x) { return x; }\n"
        "float by_value(struct v s) { return s.a; }\nstatic float hidden(float x) { return x; }\n");
    static const char *const cases[][3] = {
        {"bind(nowhere)", "", "do not define it"},
        {"bind(\"__nv_nothing\")", "", "do not define it"},
        {"bind(g)", "float g(float);", "no source defines it"},
        {"bind(g)", "float g(double x) { return x; }", "is float(double)"},
        {"bind(g)", "double g(float x) { return x; }", "is double(float)"},
        {"bind(\"g\")", "float g(float x) { return x; }", "has a mangled one"},
        {"bind(\"g\")", "extern \"C\" float g(int x) { return x; } float g(float x) { return x; }",
         "is float(int)"},
        {"bind(\"_Z1gd\")", "float g(double x) { return x; } float g(float x) { return x; }",
         "that of g(double)"},
        {"device_type(nvidia) bind(__nv_rsqrt) device_type(radeon) bind(__ocml_rsqrt_f64)", "",
         "signature"},
        {"bind(\"wide\")", "extern \"C\" float wide(float);", "other.c:2 is double(float)"},
        {"bind(\"hidden\")", "", "not visible"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        /* Nothing calls the routine, so no linker would notice. */
        put_file("k.cpp",
                 format("\n\n#pragma acc routine seq %s\nfloat f(float x) { return x; }\n%s\n",
                        cases[i][0], cases[i][1]));
        const struct ran ran = run("accdctl compile k.cpp other.c --arch %s -o k", arch);
        cr_expect_eq(ran.status, 1, "%s", cases[i][0]);
        expect_contains(ran.output, "k.cpp:3: error: cannot bind 'f'");
        expect_contains(ran.output, cases[i][2]);
    }
    put_file(
        "k.c",
        "struct v { float a; };\n#pragma acc routine seq bind(by_value)\nfloat f(struct v s);\n");
    expect_contains(run("accdctl compile k.c other.c --arch %s -o k", arch).output,
                    "defined differently");
    put_file(
        "k.c",
        "#pragma acc routine seq bind(g)\nfloat wide(float);\nfloat g(float x) { return x; }\n");
    expect_contains(run("accdctl compile k.c other.c --arch %s -o k", arch).output,
                    "but double(float) at other.c:2");
    cr_expect_neq(access("k", F_OK), 0);
}

Test(binding, a_wrong_prototype_for_libdevice_is_an_error)
{
    need_compiler("sm_90");
    put_file("k.c", "double __nv_rsqrtf(double);\n#pragma acc routine seq "
                    "bind(__nv_rsqrtf)\ndouble f(double);\n");
    const struct ran ran = run("accdctl compile k.c --arch sm_90 -o k");
    cr_expect_eq(ran.status, 1);
    expect_contains(ran.output, "k.c:1: error: '__nv_rsqrtf' is float(float)");
}

Test(binding, relocatable_output_exports_the_bound_routine)
{
    need_compiler("sm_90");
    put_file("k.c",
             "float later(float);\n#pragma acc routine seq bind(later)\nfloat f(float x)" OWN_BODY);
    const char *ptx = must_run("accdctl compile k.c --arch sm_90 --emit ptx -o - -- -rdc true");
    expect_contains(ptx, ".visible .func  (.param .b32 func_retval0) f(");
    expect_contains(ptx, ".extern .func  (.param .b32 func_retval0) later");
    expect_lacks(ptx, "0f42DE8000");
}

Test(binding, another_nvrtc_release_binds_too)
{
    const char *other = getenv("ACCD_TEST_OTHER_NVRTC");
    need(other != NULL, "a second NVRTC in ACCD_TEST_OTHER_NVRTC");
    setenv("ACCD_NVRTC", other ? other : "", 1);
    preprocessor("sm_90");
    across_sources("sm_90");
}

Test(binding, the_host_runs_the_routines_own_body)
{
    put_file("k.c",
             "#pragma acc routine seq bind(fast)\nfloat f(float x)" OWN_BODY
             "#pragma acc routine seq nohost\nfloat fast(float x) { return __nv_rsqrtf(x); }\n");
    put_file(
        "more.cu",
        "extern \"C\" float f(float);\n__device__ float4 gpu(float4 v) { return v; }\n"
        "template <class T> __host__ __device__ __forceinline__ T twice(T x) { return x + x; }\n"
        "extern \"C\" float g(float x) { return twice(f(x)); }\n"
        "__global__ void k(float4 *p) { p[threadIdx.x] = gpu(*p); }\n");
    const char *log = must_run("accdctl compile -v k.c more.cu --arch host -o k.so");
    expect_contains(log, "k.c:1: f -> its own body, by seq");
    expect_contains(log, "k.c:3: fast -> left out, by nohost");
    expect_contains(log, "more.cu:5: warning: the kernel 'k' is left out");
    float (*g)(float) = host_symbol("k.so", "g");
    cr_expect_eq(g(2), 445);
    cr_expect_not_null(host_symbol("k.so", "f"));
    cr_expect_null(host_symbol("k.so", "fast"));
}
