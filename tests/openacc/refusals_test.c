/* Bindings that cannot be honoured fail the build, with the routine's name and line. */
#include "tests/openacc/offloading.h"

OFFLOADING_SUITE(openacc_refusals);

struct refusal {
    const char *source, *other, *cuda, *message;
};

static void expect_refused(const char *compiler, const char *extension,
                           const struct refusal *refusal, const char *ending)
{
    for (; refusal->source; refusal++) {
        put_file(format("main.%s", extension), format("%s\n%s", refusal->source, ending));
        put_file(format("other.%s", extension), refusal->other);
        put_file("fast.cu", refusal->cuda);
        const struct ran ran =
            run("rm -f main; accd-cc %s " FLAGS " other.%s main.%s fast.cu -o main", compiler,
                extension, extension);
        cr_expect(ran.status == 1 && access("main", F_OK) < 0, "%s gave %d", refusal->source,
                  ran.status);
        expect_contains(ran.output, refusal->message);
    }
}

#define CANNOT "main.c:1: error: cannot bind 'f' to 'fast': "
#define PAIR_F "#pragma acc routine seq bind(fast)\nfloat g(struct pair p) { return p.x; }\n"
#define MAIN "int main(void) { return 0; }"

Test(openacc_refusals, cuda_targets)
{
    static const struct refusal refusals[] = {
        {BOUND_F, "", "", CANNOT "the sources do not define it"},
        {BOUND_F, "", "extern \"C\" __device__ double fast(double x) { return x; }",
         CANNOT
         "the routine's signature is float(float), but the one at fast.cu:1 is double(double)"},
        {BOUND_F, "", "extern \"C\" __device__ float fast(int x) { return x; }", "is float(int)"},
        {BOUND_F, "", "__device__ float fast(float x) { return x; }",
         CANNOT "a string is an exact symbol"},
        {BOUND_F, "", "extern \"C\" __device__ float fast(float);",
         CANNOT "it is declared at fast.cu:1, but no source defines it"},
        {BOUND_F, "", "extern \"C\" __global__ void fast(float) {}",
         CANNOT "the target is a kernel"},
        {BOUND_F, "", "\nextern \"C\" __device__ float fast(float x) { return y; }",
         "fast.cu:2: error: identifier \"y\" is undefined"},
        {BOUND_F, "",
         "__device__ float g(float);\nextern \"C\" __device__ float fast(float x) { return g(x); }",
         CANNOT "the device sources do not build for sm_90"},
        {BOUND_F, "", "extern \"C\" __device__ float fast(float x) { asm(\"bogus;\"); return x; }",
         CANNOT "the device sources do not build"},
        {"#pragma acc routine seq bind(\"__nv_rsqrt\")\nfloat f(float x) { return x; }", "", "",
         "but the device library's is double(double)"},
        {"#pragma acc routine seq device_type(sm_80) bind(fast)\nfloat f(float x) { return x; }",
         "", "#if __CUDA_ARCH__ >= 900\n" FAST "#endif", "sm_80 has no built-in"},
        {"#pragma acc routine vector bind(fast)\nfloat f(float x) { return x; }", "", FAST,
         "only a seq routine can be bound to CUDA code"},
        {"struct pair { float x; int y; };\n" PAIR_F, "",
         "struct pair { int x; float y; };\n__device__ float fast(pair p) { return p.y; }",
         "main.c:2: error: cannot bind 'g' to 'fast': the routine's signature is float(pair), but "
         "the one at fast.cu:2 is float(pair), whose types are defined differently"},
        {"struct pair { double x; };\n#pragma acc routine seq bind(fast)\nfloat g(struct pair *p) "
         "{ return p->x; }",
         "", "struct pair { float x, y; };\n__device__ float fast(pair *p) { return p->x; }",
         "whose types are defined differently"},
        {"struct __attribute__((packed)) pair { char c; float x; };\n#pragma acc routine seq "
         "bind(fast)\nfloat g(struct pair *p) { return p->x; }",
         "", "struct pair { char c; float x; };\n__device__ float fast(pair *p) { return p->x; }",
         "whose types are defined differently"},
        {"struct __attribute__((packed)) pair { char c; float x; };\n" PAIR_F, "",
         "struct pair { char c; float x; };\n__device__ float fast(pair p) { return p.x; }",
         "main.c:2: error: cannot bind 'g' to 'fast'"},
        {0},
    };
    expect_refused("gcc", "c", refusals, MAIN);
}

Test(openacc_refusals, targets_in_the_program)
{
    static const struct refusal refusals[] = {
        {BOUND_F, "#pragma acc routine seq\nfloat fast(double x) { return x; }", "",
         CANNOT "the routine's signature is float(float), but the target's is float(double)"},
        {"#pragma acc routine seq bind(\"fast\")\nfloat f(float *x) { return *x; }",
         "typedef double real;\n#pragma acc routine seq\nfloat fast(real *x) { return *x; }", "",
         "the target's is float(real *); if they are the same, declare the target"},
        {"#pragma acc routine seq bind(\"fast\")\nfloat f(float *x) { return *x; }",
         "#pragma acc routine seq\nfloat fast(float **x) { return **x; }", "",
         CANNOT "the routine's signature is float(float *)"},
        {BOUND_F "float fast(float);", "#pragma acc routine seq\nfloat fast(long x) { return x; }",
         "", CANNOT "GCC passes the routine's arguments as f32(f32), but the target's as f32(u64)"},
        {"#pragma acc routine seq bind(\"fast\")\nfloat f(float *x) { return *x; }",
         "#pragma acc routine seq\nfloat fast(double *x) { return *x; }", "",
         "but the target's is float(double *)"},
        {BOUND_F, "#pragma acc routine vector\nfloat fast(float x) { return x; }", "",
         CANNOT "the routine is seq and the target is vector"},
        {BOUND_F, "#pragma acc routine seq bind(\"__nv_sinf\")\nfloat fast(float x) { return x; }",
         "", CANNOT "the target is itself bound"},
        {BOUND_F, "#pragma acc routine seq\nstatic float fast(float x) { return x; }", "",
         CANNOT "the sources do not define it"},
        {"float fast(int);\n" BOUND_F, "", "",
         "main.c:2: error: cannot bind 'f' to 'fast': the routine's signature is float(float), but "
         "the one at main.c:1 is float(int)"},
        {BOUND_F, "#pragma acc routine seq bind(\"slow\")\nfloat f(float);", FAST,
         "disagrees with the one at"},
        {0},
    };
    expect_refused("gcc", "c", refusals, MAIN);
}

#define FORTRAN_F(declaration) \
    "real function f(x)\n!$acc routine seq bind(fast)\n" declaration "\nf = 1\nend"
#define FORTRAN_FAST(declaration) \
    "real function fast(x)\n!$acc routine seq\n" declaration "\nfast = 1\nend\n"
#define FORTRAN_CANNOT "main.f90:2: error: cannot bind 'f' to 'fast': "
#define TAKES(type) \
    "struct pair { float x; int n; };\nextern \"C\" __device__ float fast(" type ") { return 1; }"

Test(openacc_refusals, fortran)
{
    static const struct refusal refusals[] = {
        {FORTRAN_F("real(kind(1d0)) x"), "", TAKES("float *"),
         FORTRAN_CANNOT
         "the routine's signature is float(double *), but the one at fast.cu:2 is float(float *)"},
        {FORTRAN_F("integer x"), "", TAKES("float"),
         FORTRAN_CANNOT "the routine's signature is float(int *)"},
        {FORTRAN_F("real, intent(inout) :: x"), "", TAKES("float"), FORTRAN_CANNOT},
        {FORTRAN_F("real, value :: x"), "", TAKES("float *"), FORTRAN_CANNOT},
        {FORTRAN_F("real x"), "", TAKES("float, int"), FORTRAN_CANNOT},
        {FORTRAN_F("type pair\nsequence\ninteger n\nreal x\nend type\ntype(pair) x"), "",
         TAKES("pair *"), FORTRAN_CANNOT "the routine's signature is float(struct pair *)"},
        {FORTRAN_F("real x(:)"), "", TAKES("float *"),
         "CUDA code cannot take 'x', which gfortran passes with a descriptor"},
        {FORTRAN_F("character(*) x"), "", TAKES("char *"),
         "CUDA code cannot take 'x', which gfortran passes in several parts"},
        {FORTRAN_F("real x"), FORTRAN_FAST("double precision x"), "",
         FORTRAN_CANNOT
         "the routine's signature is float(float & restrict), but the target's is float(double &"},
        {"subroutine s(x)\n!$acc routine seq\nexternal f\n!$acc routine(f) seq bind('fast')\nx = "
         "f(x)\nend",
         "function f(x)\nf = x\nend\n", FAST,
         "main.f90:4: error: cannot bind 'f' to 'fast': its signature cannot be checked without an "
         "explicit interface"},
        {FORTRAN_F("real x(:)"), FORTRAN_FAST("real x(*)"), "",
         FORTRAN_CANNOT "the routine's signature is"},
        {FORTRAN_F("real x(:)"), FORTRAN_FAST("real(8) x(:)"), "",
         FORTRAN_CANNOT "the routine's signature is"},
        {FORTRAN_F("real x"), FORTRAN_FAST("real, pointer :: x"), "",
         FORTRAN_CANNOT "the routine's signature is"},
        {FORTRAN_F("type a\nreal y\nend type\ntype(a) x"),
         FORTRAN_FAST("type b\ninteger y\nend type\ntype(b) x"), "",
         FORTRAN_CANNOT "the routine's signature is"},
        {"module m\ninterface g\nmodule procedure h\nend interface\ncontains\nsubroutine "
         "h\nend\nsubroutine f\n!$acc routine seq bind(g)\nend\nend",
         "", "", "main.f90:9: error: cannot bind 'f' to 'g': that is a generic name"},
        {"module m\n!$acc routine seq bind(g)\nend", "", "",
         "main.f90:2: error: a routine directive belongs in the specification part"},
        {"subroutine s\n!$acc routine seq &\n!$acc device_type(nvidia) vector\nend", "", "",
         "main.f90:2: error: both 'seq' and 'vector' apply to nvidia"},
        {0},
    };
    expect_refused("gfortran", "f90", refusals, "end\n");
}

Test(openacc_refusals, wrong_directives_get_the_words_of_accdctl)
{
    const char *const *sources = STRINGS(
        "#pragma acc routine bind(g)\nfloat f(float);",
        "#pragma acc routine seq device_type(nvdia) bind(g)\nfloat f(float);",
        "#pragma acc routine seq device_type(host) bind(g)\nfloat f(float);",
        "#pragma acc routine(f) seq bind(g)",
        "#pragma acc routine seq bind(g)\nfloat f(float);\n#pragma acc routine(f) seq bind(h)",
        "#pragma acc routine seq bind(g)\ntemplate <class T> T f(T);",
        "#pragma acc routine seq bind(g)\nfloat f(float, ...);",
        "#pragma acc routine worker\nfloat g(float);\n#pragma acc routine seq bind(g)\nfloat "
        "f(float);");
    for (; *sources; sources++) {
        put_file("main.cpp", *sources);
        const struct ran expected = run("accdctl compile main.cpp --arch sm_90 -o out");
        const struct ran got = run("accd-cc g++ -fopenacc -c main.cpp");
        cr_expect(expected.status == 1 && got.status == 1);
        cr_expect_str_eq(got.output, expected.output);
    }
}
