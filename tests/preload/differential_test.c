/* The whole API answers alike without the preload, cold and warm. */
#include "tests/preload/scripts.h"
#include "tests/support/random.h"

SANDBOX_SUITE(differential);

#define TEMPLATE_KERNEL "template <class T> __global__ void k(T *p) { int unused; *p += 1; }\n"
#define PLAIN_KERNEL "extern \"C\" __global__ void plain(float *p) { *p *= 3; }\n"

/* hiprtc gets one name expression at a time: with more, its code varies from run to run. */
static void put_sources(void)
{
    put_file("k.cu", TEMPLATE_KERNEL PLAIN_KERNEL);
    put_file("bad.cu", "__global__ void k() { nope; }\n");
    put_file("includes.cu", "#include \"given.h\"\n" PLAIN_KERNEL);
    put_file("directive.cu",
             "__device__ float g(float x) { return 2; }\n#pragma acc routine bind(g)\n"
             "__device__ float f(float x) { return 1; }\n"
             "__global__ void d(float *p) { *p = f(*p); }\n");
    put_file("saved.cu", "\xef\xbb\xbf// caf\xe9\r\n" PLAIN_KERNEL);
    put_file("empty.cu", "");
}

static const char *const getters[] = {"GetProgramLog", "GetPTX",  "GetCUBIN", "GetLTOIR",
                                      "GetOptiXIR",    "GetNVVM", "GetCode",  "GetBitcode"};

COMPILER_TEST(differential, every_output)
{
    put_sources();
    struct text script = {.arena = &test_arena};
    const char *const *variants =
        vendor == &hiprtc
            ? STRINGS("-Wall", "-fgpu-rdc", "--no-such-option")
            : STRINGS("-Xptxas=-v", "-dlto", "--optix-ir", "-arch=compute_80", "--no-such-option");
    for (const char *const *options = variants; *options; options++) {
        text_printf(&script,
                    "CreateProgram k.cu k.cu\nAddNameExpression k<int>\n%s\n"
                    "CompileProgram %s %s\nGetLoweredName k<int>\nGetLoweredName &k<float>\n"
                    "GetPCHCreateStatus\nsize GetPCHHeapSizeRequired\n",
                    vendor == &hiprtc ? "" : "AddNameExpression &k<float>",
                    starts_with(*options, "-arch") ? "" : vendor->architecture, *options);
        for (size_t i = 0; i < COUNT_OF(getters); i++)
            text_printf(&script, "output %s\n", getters[i]);
        text_puts(&script, "DestroyProgram\n");
    }

    const char *output = expect_as_plain_twice(vendor, script.data);
    expect_contains(output, "_Z1kIiEvPT_");
    expect_contains(output, "unused");
    expect_contains(output, "exit 0");
}

COMPILER_TEST(differential, sources_go_through_untouched)
{
    put_sources();
    struct text script = {.arena = &test_arena};
    for (const char *const *source =
             STRINGS("bad.cu", "directive.cu", "saved.cu", "includes.cu given.h k.cu");
         *source; source++)
        text_printf(&script,
                    "CreateProgram - %s\nCompileProgram %s\noutput GetProgramLog\noutput %s\n",
                    *source, vendor->architecture, vendor->code);
    expect_contains(expect_as_plain_twice(vendor, script.data), "nope");
    cr_expect_eq(counter("hits"), 4);
}

static void add_random_program(struct text *script, const struct vendor *vendor,
                               struct random *random)
{
    static const char *const creations[] = {"k.cu k.cu",
                                            "- k.cu",
                                            "/no/such/k.cu k.cu",
                                            "k.cu bad.cu",
                                            "k.cu includes.cu given.h empty.cu",
                                            "k.cu empty.cu"};
    static const char *const names[] = {"k<int>", "missing", "k<char>", "plain"};
    static const char *const options[] = {"", "", "-DA=1", "-D", "--no-such-option"};
    /* hiprtc refuses empty text, and crashes on most NULL arguments. */
    static const char *const faults[] = {
        "AddNameExpression -", "GetLoweredName -",   "GetPTXSize -",      "GetCUBIN -",
        "GetProgramLog -",     "GetPCHCreateStatus", "SetFlowCallback 1", "SetFlowCallback 100000"};
    text_printf(script, "CreateProgram %s\n",
                creations[random_below(random, COUNT_OF(creations) - (vendor == &hiprtc ? 2 : 0))]);
    for (size_t steps = 3 + random_below(random, 7); steps > 0; steps--) {
        const size_t kind = random_below(random, vendor == &hiprtc ? 7 : 8);
        if (kind < 2)
            text_printf(script, "CompileProgram %s %s\n", vendor->architecture,
                        PICK(random, options));
        else if (kind < 4)
            text_printf(script, "%s %s\n", kind == 2 ? "AddNameExpression" : "GetLoweredName",
                        names[random_below(random, vendor == &hiprtc ? 2 : COUNT_OF(names))]);
        else if (kind < 7)
            text_printf(script, "output %s\n", kind == 4 ? vendor->code : PICK(random, getters));
        else
            text_printf(script, "%s\n", PICK(random, faults));
    }
    text_puts(script, "DestroyProgram\n");
}

COMPILER_TEST(differential, random_call_sequences)
{
    put_sources();
    struct random random = {{3, 1, 4}};
    struct text script = {.arena = &test_arena};
    for (int i = 0; i < (vendor == &hiprtc ? 12 : 50); i++)
        add_random_program(&script, vendor, &random);
    expect_contains(expect_as_plain_twice(vendor, script.data), "exit 0");
}

static void put_link_inputs(const struct vendor *compiler)
{
    put_file("a.cu",
             "extern __device__ float f(float);\n__global__ void k(float *p) { *p = f(*p); }\n");
    put_file("b.cu", "__device__ float f(float x) { return x * 7; }\n");
    put_file("bad.ptx", ".version 8.0\n.target sm_90\nnonsense\n");
    for (const char *const *name = STRINGS("a", "b"); *name; name++)
        script_output(compiler,
                      format("CreateProgram %1$s.cu %1$s.cu\nCompileProgram -arch=sm_90 -rdc=true\n"
                             "output GetPTX %1$s.ptx\noutput GetCUBIN %1$s.cubin\n"
                             "CreateProgram %1$s.cu %1$s.cu\nCompileProgram -arch=sm_90 -dlto\n"
                             "output GetLTOIR %1$s.lto\n",
                             *name),
                      false);
}

static void link_sessions(const struct vendor *linker)
{
    static const char *const callers[] = {"1 a.cubin", "2 a.ptx", "3 a.lto"};
    static const char *const callees[] = {"1 b.cubin", "2 b.ptx", "3 b.lto", "2 bad.ptx",
                                          "1 b.ptx"};
    static const char *const options[] = {"", "-lto", "-lto", "-lto -ptx"};
    static const char *const outputs[] = {"GetLinkedCubin", "GetLinkedPtx", "GetErrorLog",
                                          "GetInfoLog"};
    put_link_inputs(linker == &nvjitlink_12 ? &nvrtc_12 : &nvrtc_13);
    struct random random = {{2, 7, 1}};
    struct text script = {.arena = &test_arena};
    for (int i = 0; i < 30; i++) {
        text_printf(&script, "Create -arch=sm_90 %s\n", PICK(&random, options));
        text_printf(&script, "Add%s %s\n", i % 2 ? "Data" : "File", PICK(&random, callers));
        if (i % 7 == 0)
            text_printf(&script, "output %s\n", outputs[2 + i % 2]);
        if (i % 5 != 0)
            text_printf(&script, "Add%s %s\n", i % 3 ? "Data" : "File", PICK(&random, callees));
        text_puts(&script, "Complete\n");
        for (size_t j = 0; j < COUNT_OF(outputs); j++)
            text_printf(&script, "output %s\n", outputs[j]);
        text_puts(&script, "Destroy\n");
    }
    const char *output = expect_as_plain_twice(linker, script.data);
    expect_contains(output, "GetLinkedCubin: 0");
    expect_contains(output, "exit 0");
}
VENDOR_TEST(differential, link_sessions, nvjitlink_12)
VENDOR_TEST(differential, link_sessions, nvjitlink_13)

Test(differential, a_link_follows_the_content_of_its_files)
{
    put_link_inputs(&nvrtc_13);
    const char *script =
        "Create -arch=sm_90\nAddFile 2 a.ptx\nAddFile 2 b.ptx\nComplete\noutput GetLinkedCubin\n";
    const char *before = expect_as_plain_twice(&nvjitlink_13, script);
    must_run("sed -i s/0f40E00000/0f41000000/ b.ptx");
    cr_expect_str_neq(expect_as_plain(&nvjitlink_13, script), before);
}

Test(differential, a_flow_callback_cancels_a_hit_too)
{
    put_sources();
    const char *script = "CreateProgram k.cu k.cu\nSetFlowCallback %d\nCompileProgram "
                         "-arch=sm_90\noutput GetCUBIN\n";
    expect_contains(expect_as_plain_twice(&nvrtc_13, format(script, 100000)), "CompileProgram: 0");
    for (int calls = 1; calls <= 2; calls++)
        expect_contains(expect_as_plain(&nvrtc_13, format(script, calls)), "CompileProgram: 16");
}
