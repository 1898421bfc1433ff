/* Looks inside compiled modules. */
#pragma once

#include "tests/support/sandbox.h"

/* Defines a test for each GPU vendor, or for the host as well. The body gets `arch`. */
#define TEST_ON(suite, name, label, architecture) \
    Test(suite, name##_on_##label)                \
    {                                             \
        need_compiler(architecture);              \
        name(architecture);                       \
    }
#define GPU_TEST(suite, name)             \
    static void name(const char *arch);   \
    TEST_ON(suite, name, nvidia, "sm_90") \
    TEST_ON(suite, name, amd, "gfx90a")   \
    static void name(const char *arch)
#define EVERY_TARGET_TEST(suite, name)  \
    static void name(const char *arch); \
    TEST_ON(suite, name, host, "host")  \
    GPU_TEST(suite, name)

/* A source with `float value(void)`, which on a GPU a kernel stores. */
#define VALUE_KERNEL                            \
    "\n#if ACCD_DEVICE_KIND == ACCD_KIND_GPU\n" \
    "__global__ void k(float *p) { *p = value(); }\n#endif\n"

/* Like GPU_TEST, for Clang and its libraries. */
#define OPENCL_TEST(suite, name)        \
    static void name(const char *arch); \
    Test(suite, name##_on_nvidia)       \
    {                                   \
        need_opencl("sm_90");           \
        name("sm_90");                  \
    }                                   \
    Test(suite, name##_on_amd)          \
    {                                   \
        need_opencl("gfx90a");          \
        name("gfx90a");                 \
    }                                   \
    static void name(const char *arch)

void need_opencl(const char *arch);
bool is_nvidia(const char *arch);
/* The instructions of a GPU module's kernels, from the vendor's disassembler. */
const char *machine_code(const char *arch, const char *module);
/* How many of its instructions match an extended regular expression. */
size_t count_instructions(const char *code, const char *pattern);
/* Whether that code has a float as an immediate operand. */
bool has_constant(const char *code, float constant);
/* Loads a private copy of a host module, and returns one of its symbols, or NULL. */
void *host_symbol(const char *module, const char *name);
/* Whether a module of VALUE_KERNEL computes this: by running it on the host, and by reading its
 * code for a GPU. */
bool yields(const char *arch, const char *module, float value);
