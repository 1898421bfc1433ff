/* OpenCL C through Clang: whole modules, the rules on signatures, and sound caching. */
#include <stdlib.h>

#include "client/accd.h"
#include "tests/support/modules.h"
#include "tests/support/mounts.h"

SANDBOX_SUITE(opencl);
MOUNTS_SUITE(opencl_missing);

#define STORE(value) "__kernel void k(__global float *p) { *p = " value "; }\n"
#define KERNELS "'" SOURCE_FOLDER "/tests/gpu/kernels.cl'"

static const char *error_of(const char *arch, const char *source, const char *arguments)
{
    put_file("k.cl", source);
    const struct ran ran = run("accdctl compile k.cl --arch %s -o failed %s", arch, arguments);
    cr_expect_eq(ran.status, 1, "%s gave %d:\n%s", source, ran.status, ran.output);
    return ran.output;
}

static void expect_nothing_undefined(void)
{
    /* Every cubin for sm_90 leaves one to the driver. */
    const char *symbols = must_run("readelf -sW module | grep -v '\\.nv\\.reservedSmem'");
    cr_expect_eq(count_instructions(symbols, " UND +[^ ]"), 0, "%s", symbols);
}

OPENCL_TEST(opencl, gives_a_module_with_its_builtins_resolved)
{
    cr_expect_str_empty(must_run("accdctl compile " KERNELS " --arch %s -o module", arch));
    expect_nothing_undefined();
    const char *symbols = must_run("readelf -sW module | grep GLOBAL");
    for (const char *const *name =
             STRINGS("math", "native", "positions", "total", "reverse", "constants");
         *name; name++)
        expect_contains(symbols, format(is_nvidia(arch) ? " %s\n" : " %s.kd\n", *name));
    const char *code = machine_code(arch, "module");
    for (const char *const *kind = is_nvidia(arch)
                                       ? STRINGS("SR_TID.Y", "SR_CTAID.Y", "MUFU.EX2", "MUFU.SIN",
                                                 "BAR.SYNC", "STS", "(RED|ATOM).*ADD", "DFMA")
                                       : STRINGS("v_exp_f32", "v_sin_f32", "s_barrier", "ds_write",
                                                 "global_atomic_add", "v_fma_f64");
         *kind; kind++)
        cr_expect_gt(count_instructions(code, *kind), 0, "there is no %s", *kind);
}

OPENCL_TEST(opencl, takes_the_usual_options)
{
    for (const char *const *options =
             STRINGS("-cl-std=CL1.1", "-cl-std=CL3.0 -Wall -Werror", "-O0 -g", "-g");
         *options; options++) {
        must_run("accdctl compile " KERNELS " --arch %s -o module -- %s", arch, *options);
        expect_nothing_undefined();
    }
    expect_contains(must_run("readelf -SW module"), ".debug_line");
}

OPENCL_TEST(opencl, has_the_math_builtins_for_scalars_and_vectors)
{
    static const struct {
        const char *names;
        const char *arguments;
        const char *types;
    } families[] = {
        {"acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erf erfc "
         "exp "
         "exp2 exp10 expm1 fabs floor lgamma log log2 log10 log1p logb rint round rsqrt sin sinh "
         "sinpi "
         "sqrt tan tanh tanpi tgamma trunc degrees radians sign normalize",
         "p[1]", "float double"},
        {"atan2 atan2pi copysign fdim fmax fmin fmod hypot maxmag minmag nextafter pow powr "
         "remainder step",
         "p[1], p[2]", "float double"},
        {"fma mad clamp mix smoothstep", "p[1], p[2], p[3]", "float double"},
        {"native_cos native_exp native_exp2 native_exp10 native_log native_log2 native_log10 "
         "native_recip native_rsqrt native_sin native_sqrt native_tan half_exp half_log half_sqrt",
         "p[1]", "float float3 float16"},
        {"native_divide native_powr", "p[1], p[2]", "float float3 float16"},
        {"mad_hi mad_sat clamp", "p[1], p[2], p[3]", "char uint4 long"}};
    struct text source = {.arena = &test_arena};
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        string_list names = {0};
        string_list types = {0};
        string_split(&test_arena, families[i].names, " ", &names);
        string_split(&test_arena, families[i].types, " ", &types);
        FOR_EACH(name, names)
            FOR_EACH(type, types)
                text_printf(&source,
                            "__kernel void %1$s_%2$s(__global %2$s *p) { *p = %1$s(%3$s); }\n",
                            *name, *type, families[i].arguments);
    }
    put_file("k.cl", source.data);
    cr_expect_str_empty(must_run("accdctl compile k.cl --arch %s -o module", arch));
    expect_nothing_undefined();
}

OPENCL_TEST(opencl, enforces_the_rules_on_signatures)
{
    static const char *const broken[][2] = {
        {"__kernel int k(void) { return 1; }", "void return type"},
        {"__kernel void k(float *p) {}", "address space"},
        {"__kernel void k(__private float *p) {}", "address space"},
        {"__kernel void k(size_t n) {}", "type of a kernel parameter"},
        {"typedef size_t a; typedef const a b; __kernel void k(b n) {}",
         "type of a kernel parameter"},
        {"typedef struct { size_t n; } s; __kernel void k(s n) {}", "type of a kernel parameter"},
        {"__kernel void k(bool b) {}", "type of a kernel parameter"}};
    for (size_t i = 0; i < COUNT_OF(broken); i++) {
        const char *log = error_of(arch, format("\n%s\n", broken[i][0]), "");
        cr_expect(starts_with(log, "k.cl:2:"), "%s", log);
        expect_contains(log, broken[i][1]);
    }
    put_file(
        "k.cl",
        "typedef ulong count;\n"
        "kernel void k(count n, global size_t *p, constant uint4 *c, local half *l) { *p = n; }\n");
    must_run("accdctl compile k.cl --arch %s -o module", arch);
}

OPENCL_TEST(opencl, names_what_nothing_defines)
{
    expect_contains(error_of(arch, "float absent(float);\n" STORE("absent(*p)"), ""), "absent");
    expect_contains(error_of(arch, "extern __constant float nowhere;\n" STORE("nowhere"), ""),
                    "nowhere");
}

OPENCL_TEST(opencl, inlines_across_sources)
{
    put_file("a.cl", "float other(float);\n" STORE("other(1000)"));
    put_file("sub/b.cl", "#include \"b.h\"\nfloat other(float x) { return x + floor(B); }\n"
                         "__kernel void second(__global float *p) { *p = sin(*p); }\n");
    put_file("sub/b.h", "#define B 2.5f\n");
    must_run("accdctl compile a.cl sub/b.cl --arch %s -o module", arch);
    cr_expect(yields(arch, "module", 1002));
    expect_contains(must_run("readelf -sW module"), " second");
}

OPENCL_TEST(opencl, hits_until_an_input_changes)
{
    put_file("k.cl", "#include <v.h>\n#warning mind\n" STORE("V + W"));
    put_file("late/v.h", "#define V 1000.5f\n");
    must_run("mkdir early");
    const char *command = format("k.cl -Iearly -Ilate --arch %s -o module", arch);
    cr_expect_str_eq(origin_of("%s -DW=1", command), "miss");
    const char *first = must_run("sha256sum module");
    const char *log = must_run("accdctl compile -v %s -DW=1", command);
    expect_contains(log, ": hit, Clang ");
    cr_expect_eq(count_instructions(log, "k.cl:2:.*mind"), 1, "%s", log);
    must_run("ACCD_DISABLE=1 accdctl compile %s -DW=1", command);
    cr_expect_str_eq(must_run("sha256sum module"), first);

    cr_expect_str_eq(origin_of("%s -DW=2", command), "miss");
    must_run("cp -p late/v.h old && sed -i s/1000/2000/ late/v.h && touch -r old late/v.h");
    cr_expect_str_eq(origin_of("%s -DW=2", command), "miss");
    cr_expect(yields(arch, "module", 2002.5f));
    put_file("early/v.h", "#define V 3000.5f\n");
    cr_expect_str_eq(origin_of("%s -DW=2", command), "miss");
    cr_expect(yields(arch, "module", 3002.5f));

    put_file("k.cl", STORE("__TIME__[7]"));
    cr_expect_str_eq(origin_of("%s", command), "uncached");
}

static void put_wrapper(const char *value)
{
    put_file("wrapper", format("#!/bin/sh\nexec clang-19 -DV=%s \"$@\"\n", value));
    must_run("chmod +x wrapper");
}

Test(opencl, misses_when_clang_is_replaced)
{
    need_opencl("gfx90a");
    need(run("command -v clang-19").status == 0, "clang-19");
    put_file("k.cl", STORE("V"));
    put_wrapper("1000.5f");
    setenv("ACCD_CLANG", format("%s/work/wrapper", sandbox_root), 1);
    cr_expect_str_eq(origin_of("k.cl --arch gfx90a -o module"), "miss");
    cr_expect_str_eq(origin_of("k.cl --arch gfx90a -o module"), "hit");
    put_wrapper("2000.5f");
    cr_expect_str_eq(origin_of("k.cl --arch gfx90a -o module"), "miss");
    cr_expect(yields("gfx90a", "module", 2000.5f));
}

Test(opencl, misses_when_a_device_library_changes)
{
    need_opencl("gfx90a");
    /* The error for an unknown GPU tells where the libraries are. */
    const char *log = error_of("gfx9ff", STORE("sqrt(*p)"), "");
    expect_contains(log, "do not know gfx9ff; set HIP_DEVICE_LIB_PATH");
    const char *folder = strchr(log, '/');
    cr_assert_not_null(folder);
    must_run("cp -rL %.*s libraries", (int)strcspn(folder, " "), folder);
    setenv("HIP_DEVICE_LIB_PATH", "libraries", 1);
    cr_expect_str_eq(origin_of("k.cl --arch gfx90a -o module"), "miss");
    cr_expect_str_eq(origin_of("k.cl --arch gfx90a -o module"), "hit");
    must_run("cp libraries/oclc_unsafe_math_on.bc libraries/oclc_unsafe_math_off.bc");
    cr_expect_str_eq(origin_of("k.cl --arch gfx90a -o module"), "miss");
}

OPENCL_TEST(opencl, works_through_the_library_as_editors_save_it)
{
    static const char source[] =
        "\xef\xbb\xbf#include \"v.h\"\r\n// caf\xe9\r\n#define SUM V + \\\r\n"
        " (__OPENCL_C_VERSION__ == 200)\r\n" STORE("SUM");
    static const char header[] = "\xef\xbb\xbf#define V 1000.5f\r\n";
    accd_request *request = accd_request_new();
    accd_request_add_source(request, "my \"K\".CL", source, strlen(source));
    accd_request_add_header(request, "v.h", header, strlen(header));
    accd_request_add_option(request, "-cl-std=CL2.0");
    accd_request_add_option(request, "-std=c11");
    accd_request_set_arch(request, arch);
    accd_result *result = accd_compile(request);
    size_t size;
    const void *module = accd_result_module(result, &size);
    cr_assert_not_null(module, "%s", accd_result_log(result));
    cr_assert_eq(file_write("module", module, size), 0);
    cr_expect(yields(arch, "module", 1001.5f));
    accd_result_free(result);
    accd_request_free(request);
}

Test(opencl, ptx_is_for_the_cuda_driver)
{
    need_opencl("sm_90");
    const char *ptx =
        must_run("ACCD_NVRTC=/none accdctl compile " KERNELS " --arch sm_90 --emit ptx -o -");
    expect_contains(ptx, ".visible .entry reverse(");
    expect_contains(ptx, ".extern .shared ");
    for (const char *const *part = STRINGS("texmode_independent", ".ptr .shared", ".const"); *part;
         part++)
        expect_lacks(ptx, *part);
    /* Without a pointer argument, tables stay in constant memory. */
    put_file("k.cl", "__constant float table[] = {1, 2, 3};\n" STORE("table[get_global_id(0)]"));
    expect_contains(must_run("accdctl compile k.cl --arch sm_90 --emit ptx -o -"), "ld.const.");
}

Test(opencl, serves_a_gpu_that_clang_does_not_know)
{
    need_opencl("sm_90");
    put_file("k.cl", STORE("ACCD_DEVICE_ARCH + 0.5f"));
    must_run("accdctl compile k.cl --arch sm_120 -o module");
    cr_expect(yields("sm_120", "module", 1200.5f));
    expect_contains(must_run("cuobjdump -sass module"), "sm_120");
}

Test(opencl, refuses_what_it_would_ignore)
{
    need_opencl("sm_90");
    const char *log =
        error_of("sm_90", "\n_Pragma(\"acc routine seq bind(g)\")\nvoid f(void) {}\n", "");
    expect_contains(log, "k.cl:2: error: OpenCL C takes no OpenACC");
    expect_contains(
        error_of("sm_90", "#pragma omp declare variant(g) match(device={kind(gpu)})\n", ""),
        "k.cl:1: error: OpenCL C takes no");
    expect_contains(error_of("sm_90", "", "--bind f=g"), "no bindings");
    expect_contains(error_of("sm_90", "", "--emit ltoir"), "not LTO IR");
    expect_contains(error_of("sm_90", "", "-- -march=sm_80"), "give the architecture to accd");
    expect_contains(error_of("sm_90", "", "other.c"), "k.cl and other.c cannot share a module");
    expect_contains(error_of("host", "", ""), "for GPUs only");
}

static void expect_missing(const char *variables, const char *arch, const char *remedy)
{
    put_file("k.cl", STORE("1"));
    const struct ran ran =
        run("%s $(command -v accdctl) compile k.cl --arch %s -o module", variables, arch);
    cr_expect_eq(ran.status, 3, "%s", ran.output);
    expect_contains(ran.output, remedy);
}

Test(opencl_missing, each_piece_is_named_with_its_remedy)
{
    need_opencl("sm_90");
    need_opencl("gfx90a");
    need(access("/usr/lib/clc", F_OK) == 0, "Debian's libclc");
    expect_missing("env PATH=/none", "sm_90",
                   "install one (on Debian, clang-19), or set ACCD_CLANG");
    expect_missing("ACCD_CLANG=no-clang", "sm_90", "'no-clang', which ACCD_CLANG names");
    expect_missing("ACCD_CLANG=gcc", "sm_90", "does not answer as one");
    expect_missing("ACCD_NVRTC=/none", "sm_90", "nvJitLink, though PTX does not");
    expect_missing("HIP_DEVICE_LIB_PATH=/none", "gfx90a", "install rocm-device-libs");

    must_run("for lld in /usr/lib/llvm-*/bin/lld; do mount --bind /dev/null $lld; done");
    expect_missing("", "gfx90a", "(on Debian, lld-");
    must_run("mount -t tmpfs none /usr/lib/clc");
    expect_missing("", "sm_90", "(on Debian, libclc-");
    must_run("umount /usr/lib/clc && accdctl compile k.cl --arch sm_90 -o module");
}

OPENCL_TEST(opencl, an_inline_function_of_any_size_can_be_called)
{
    struct text source = {.arena = &test_arena};
    text_puts(&source, "inline float f(float x) {");
    for (int i = 0; i < 300; i++)
        text_printf(&source, " x = pow(x, 2) + %d;", i);
    text_puts(&source, " return x; }\n" STORE("f(p[1]) + f(p[2])"));
    put_file("k.cl", source.data);
    cr_expect_str_empty(must_run("accdctl compile k.cl --arch %s -o module", arch));
    expect_nothing_undefined();
}

OPENCL_TEST(opencl, a_kernel_can_call_another)
{
    put_file("k.cl", "__kernel void a(__global float *p, char n) { p[n] = 222.5f; }\n"
                     "__kernel void b(__global float *p) { a(p, 3); }\n"
                     "__kernel void c(__global float *p) { b(p + 1); }\n");
    must_run("accdctl compile k.cl --arch %s -o module", arch);
    cr_expect_eq(count_instructions(machine_code(arch, "module"), "STG|global_store"), 3);
}
