/* The values that programs built by accd-cc compute on a GPU. */
#include <stdlib.h>

#include "base/install.h"
#include "tests/gpu/driver.h"
#include "tests/support/sandbox.h"

SANDBOX_SUITE(gpu_openacc);

/* A pack has the programs ready, with GCC's libraries. */
static const char *program(const char *name)
{
    if (!equals(driver_open(), "nvidia"))
        cr_skip_test("needs an NVIDIA GPU");
    const char *packed = install_path(&test_arena, "tests/openacc");
    const char *path = getenv("LD_LIBRARY_PATH");
    setenv("LD_LIBRARY_PATH", format("%s:%s", packed, path ? path : "."), 1);
    if (access(format("%s/%s", packed, name), F_OK) == 0)
        return format("%s/%s", packed, name);
    must_run("make -s -f " SOURCE_FOLDER "/tests/openacc/programs/Makefile %s", name);
    return format("./%s", name);
}

static void expect_bound_values(const char *name)
{
    const char *path = program(name);
    for (const char *const *way = STRINGS("", "", "ACCD_DISABLE=1"); *way; way++)
        cr_expect_str_eq(must_run("%s %s", *way, path), "0 wrong on the GPU\n", "%s",
                         must_run("%s %s", *way, path));
    cr_expect_eq(counter("hits"), 1);
}

Test(gpu_openacc, c)
{
    expect_bound_values("c");
}

Test(gpu_openacc, cxx)
{
    expect_bound_values("cxx");
}

Test(gpu_openacc, fortran)
{
    expect_bound_values("fortran");
}

Test(gpu_openacc, the_example_conserves_energy)
{
    for (const char *const *name = STRINGS("nbody", "nbody-fortran"); *name; name++)
        expect_contains(must_run("%s", program(*name)), "4096 bodies on the GPU");
}

#define COMPUTE                                                                        \
    "python3 -c \"from ctypes import *; f = CDLL('%s').compute; f.restype = c_float; " \
    "print(f(c_float(1)))\""

Test(gpu_openacc, libraries_through_ctypes)
{
    const char *bound = program("libbound.so");
    const char *plain = program("libplain.so");
    need(run("command -v python3").status == 0, "Python");
    cr_expect_str_eq(must_run(COMPUTE, bound), "2002.5\n");
    for (int round = 0; round < 2; round++)
        cr_expect_str_eq(must_run("accdctl run -- " COMPUTE, plain), "1002.5\n");
    cr_expect_eq(counter("hits"), 1);
}

Test(gpu_openacc, the_driver_refuses_bound_code_without_the_client)
{
    must_run("sed s/libaccd-offload/libaccd-missing/ %s >orphan && chmod +x orphan",
             program("cxx"));
    const struct ran ran = run("timeout 60 ./orphan");
    cr_expect_eq(ran.status, 1);
    expect_contains(ran.output, "accd_client_must_be_loaded_to_bind_routines");
}
