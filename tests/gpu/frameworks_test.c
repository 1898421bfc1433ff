/* Real frameworks compute the right values from the preload's hits. */
#include <stdlib.h>

#include "base/install.h"
#include "tests/gpu/driver.h"
#include "tests/support/sandbox.h"

SANDBOX_SUITE(gpu_frameworks);

static void expect_right_from_hits(const char *framework)
{
    driver_open();
    need(run("python3 -c 'import %s'", framework).status == 0, framework);
    setenv("USE_PYTORCH_KERNEL_CACHE", "0", 1);
    const char *command =
        format("CUPY_CACHE_DIR=$(mktemp -d) accdctl run --summary -- python3 %s %s",
               install_path(&test_arena, "tests/frameworks.py"), framework);
    must_run("%s", command);
    const char *warm = must_run("%s", command);
    expect_contains(warm, " hits, 0 misses, 0 bypasses");
    cr_expect_geq(counter("hits"), 2);
}

Test(gpu_frameworks, cupy)
{
    expect_right_from_hits("cupy");
}

Test(gpu_frameworks, pytorch_jiterator)
{
    expect_right_from_hits("torch");
}
