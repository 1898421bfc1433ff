#include "tests/preload/scripts.h"

#include <stdlib.h>

#include "base/install.h"

const struct vendor nvrtc_12 = {"ACCD_TEST_OTHER_NVRTC", "nvrtc", "-arch=sm_90", "GetCUBIN"};
const struct vendor nvrtc_13 = {"ACCD_TEST_NVRTC_13", "nvrtc", "-arch=sm_90", "GetCUBIN"};
const struct vendor nvrtc_13_4 = {"ACCD_TEST_NVRTC_13_4", "nvrtc", "-arch=sm_90", "GetCUBIN"};
const struct vendor hiprtc = {"ACCD_TEST_HIPRTC", "hiprtc", "--offload-arch=gfx90a -cuid=1",
                              "GetCode"};
const struct vendor nvjitlink_12 = {"ACCD_TEST_NVJITLINK_12", "nvJitLink"};
const struct vendor nvjitlink_13 = {"ACCD_TEST_NVJITLINK_13", "nvJitLink"};

const char *vendor_library(const struct vendor *vendor)
{
    const char *library = getenv(vendor->variable);
    need(library != NULL, vendor->variable);
    return library;
}

const char *script_command(const struct vendor *vendor, const char *script, bool preloads)
{
    static unsigned count;
    const char *file = format("%s/script-%u", sandbox_root, count++);
    put_file(file, script);
    /* AddressSanitizer's dlopen ignores the vendor's own search path. */
    return format("env LD_LIBRARY_PATH=%s LD_PRELOAD=%s vendor-caller %s %s %s",
                  path_folder(&test_arena, vendor_library(vendor)),
                  preloads ? install_path(&test_arena, INSTALLED_PRELOAD) : "",
                  vendor_library(vendor), vendor->prefix, file);
}

const char *script_output(const struct vendor *vendor, const char *script, bool preloads)
{
    /* These vary from run to run: ptxas's own times, and hiprtc's temporary folder, which is in its
     * logs and its bitcode. */
    return must_run(
        "{ %s; echo exit $?; } 2>/dev/null | sed 's|/[^ :]*/comgr-[^/]*/|TMP/|g; "
        "s/CompileSource....../NAME/; /Compile time/d; /^GetBitcode: 0/{n;s/^[1-9].*/some bytes/}'",
        script_command(vendor, script, preloads));
}

static void expect_output(const struct vendor *vendor, const char *script, const char *plain)
{
    const char *preloaded = script_output(vendor, script, true);
    put_file("../plain", plain);
    put_file("../preloaded", preloaded);
    cr_expect(equals(plain, preloaded), "%s",
              run("diff -U6 ../plain ../preloaded | head -40").output);
}

const char *expect_as_plain(const struct vendor *vendor, const char *script)
{
    const char *plain = script_output(vendor, script, false);
    expect_output(vendor, script, plain);
    return plain;
}

const char *expect_as_plain_twice(const struct vendor *vendor, const char *script)
{
    const char *plain = expect_as_plain(vendor, script);
    const long long compiles = counter("compiles");
    const long long hits = counter("hits");
    expect_output(vendor, script, plain);
    cr_expect_eq(counter("compiles"), compiles);
    cr_expect_gt(counter("hits"), hits);
    return plain;
}

const char *compile_script(const struct vendor *vendor, const char *name, const char *options)
{
    return format("CreateProgram %s k.cu\nCompileProgram %s %s\noutput GetProgramLog\noutput %s\n"
                  "DestroyProgram\n",
                  name, vendor->architecture, options, vendor->code);
}
