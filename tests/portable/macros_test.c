/* The target macros and acc_on_device, in every language and on every back end. */
#include "tests/support/modules.h"

SANDBOX_SUITE(macros);

#define ASSERT(condition) "#if !(" condition ")\n#error " condition "\n#endif\n"

static const char *macro_checks(const char *arch)
{
    static const char *const names[] = {"ACCD_VENDOR_NVIDIA", "ACCD_VENDOR_AMD",
                                        "ACCD_VENDOR_HOST",   "ACCD_KIND_GPU",
                                        "ACCD_KIND_CPU",      "ACCD_DEVICE_ARCH"};
    struct text source = {.arena = &test_arena};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        text_printf(&source, ASSERT("%1$s > 0"), names[i]);
        for (size_t j = 0; j < i; j++)
            text_printf(&source, ASSERT("%1$s != %2$s"), names[i], names[j]);
    }
    const bool is_host = equals(arch, "host");
    text_printf(&source,
                ASSERT("ACCD_DEVICE_VENDOR == ACCD_VENDOR_%1$s")
                    ASSERT("ACCD_DEVICE_KIND == ACCD_KIND_%2$s") ASSERT("ACCD_DEVICE_ARCH == %3$s"),
                is_host           ? "HOST"
                : is_nvidia(arch) ? "NVIDIA"
                                  : "AMD",
                is_host ? "CPU" : "GPU",
                is_host           ? "ACCD_ARCH_HOST"
                : is_nvidia(arch) ? format("%.*s0", (int)strspn(arch + 3, "0123456789"), arch + 3)
                                  : format("0x%.*s", (int)strcspn(arch + 3, ":"), arch + 3));
    return source.data;
}

static void expect_macros(const char *arch, const char *file)
{
    const char *const *others = is_nvidia(arch) ? STRINGS(arch, "sm_80", "sm_90a")
                                : starts_with(arch, "gfx")
                                    ? STRINGS(arch, "gfx1030", "gfx908:xnack-")
                                    : STRINGS(arch);
    for (; *others; others++) {
        put_file(file, macro_checks(*others));
        must_run("accdctl compile %s --arch %s -o module", file, *others);
    }
}

EVERY_TARGET_TEST(macros, are_distinct_numbers)
{
    expect_macros(arch, "k.c");
    expect_macros(arch, "k.cpp");
}

OPENCL_TEST(macros, are_the_same_in_opencl)
{
    expect_macros(arch, "k.cl");
}

/* A branch that stayed would call a function that nothing defines. */
#define ON_DEVICE                                                                     \
    "#include <openacc.h>\nfloat undefined(void);\n"                                  \
    "enum { IS_CONSTANT = acc_on_device(acc_device_not_host) };\n"                    \
    "float value(void)\n{\n"                                                          \
    "    if (acc_on_device(acc_device_host) == acc_on_device(acc_device_not_host))\n" \
    "        return undefined();\n"                                                   \
    "    return 1000.5f + acc_on_device(acc_device_host) + 2 * IS_CONSTANT +\n"       \
    "           4 * acc_on_device(acc_device_nvidia) + 8 * acc_on_device(acc_device_radeon);\n}\n"

static float on_device_value(const char *arch)
{
    return equals(arch, "host") ? 1001.5f : is_nvidia(arch) ? 1006.5f : 1010.5f;
}

EVERY_TARGET_TEST(macros, acc_on_device_folds)
{
    for (const char *const *file = STRINGS("k.c", "k.cpp"); *file; file++) {
        put_file(
            *file,
            "#ifdef __cplusplus\nextern \"C\" float value(void);\n#endif\n" ON_DEVICE VALUE_KERNEL);
        must_run("accdctl compile %s --arch %s -o module", *file, arch);
        cr_expect(yields(arch, "module", on_device_value(arch)), "in %s", *file);
    }
}

OPENCL_TEST(macros, acc_on_device_folds_in_opencl)
{
    put_file("k.cl", ON_DEVICE "__kernel void k(__global float *p) { *p = value(); }\n");
    must_run("accdctl compile k.cl --arch %s -o module", arch);
    cr_expect(yields(arch, "module", on_device_value(arch)));
}
