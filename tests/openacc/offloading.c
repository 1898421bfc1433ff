#include "tests/openacc/offloading.h"

#include <stdlib.h>

#include "base/install.h"

void offloading_enter(void)
{
    sandbox_enter();
    need_compiler("sm_90");
    need(run("test -e $(dirname $(gcc -print-prog-name=cc1))/accel/nvptx-none").status == 0,
         "GCC's nvptx offloading");
    need(run("command -v cuobjdump && command -v gfortran").status == 0, "cuobjdump and gfortran");
    need(getenv(FAKE_DRIVER_LINKER) != NULL, "nvJitLink 13");
}

/* A sanitized client needs its run time. libgomp and the stand-in leak. */
static const char *sanitizers(void)
{
    return *SANITIZER_FLAGS ? "env LD_PRELOAD=\"$(gcc -print-file-name=libasan.so) $(gcc "
                              "-print-file-name=libubsan.so)\" ASAN_OPTIONS=detect_leaks=0"
                            : "env";
}

/* libgomp can hang after a fatal error. */
const char *on_gpu(const char *arch)
{
    unlink(FAKE_DRIVER_MODULE);
    return format("timeout 120 %s LD_LIBRARY_PATH=%s ACC_DEVICE_NUM=%d", sanitizers(),
                  install_path(&test_arena, "tests/fake-driver"), equals(arch, "sm_90"));
}

const char *on_host(void)
{
    return format("%s ACC_DEVICE_TYPE=host", on_gpu("sm_80"));
}

const char *loaded_constants(void)
{
    const char *found =
        must_run("cuobjdump -sass " FAKE_DRIVER_MODULE
                 " >code 2>&1 && grep -oE '\\b[1-9][0-9]{3}\\.5\\b' code | sort -u | xargs");
    return arena_copy(&test_arena, found, strcspn(found, "\n"));
}

const char *constants_of(const char *command)
{
    must_run("%s %s", on_gpu("sm_90"), command);
    return loaded_constants();
}
