/* A short run of accd-soak. */
#include "tests/preload/scripts.h"

SANDBOX_SUITE(soak);

Test(soak, no_result_is_wrong_under_kills_and_edits)
{
    vendor_library(&nvrtc_13);
    vendor_library(&hiprtc);
    const char *report = must_run("accd-soak 1000");
    expect_contains(report, " hits=");
    expect_lacks(report, "killed: 0 daemons");
}
