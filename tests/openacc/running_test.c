/* The device link at run time: its cache, and what happens when a part of accd is missing. */
#include <signal.h>
#include <stdlib.h>

#include "base/install.h"
#include "protocol/device_link.h"
#include "tests/openacc/offloading.h"

OFFLOADING_SUITE(openacc_running);

static void build_bound(void)
{
    put_file("main.c", BOUND_F CALLS_F);
    put_file("fast.cu", FAST);
    must_run("accd-cc gcc " FLAGS " main.c fast.cu -o main");
}

static void build_plain(const char *compiler)
{
    put_file("plain.c",
             "#pragma acc routine seq\nfloat f(float x) { return x + 1001.5f; }" CALLS_F);
    must_run("%s " FLAGS " -foffload-options=-Wa,--no-verify plain.c -o plain", compiler);
}

static void expect_failure(const char *prefix, const char *message)
{
    const struct ran ran = run("%s ./main", prefix);
    cr_expect_eq(ran.status, 1);
    expect_contains(ran.output, message);
    cr_expect(access(FAKE_DRIVER_MODULE, F_OK) < 0, "a module was loaded");
}

Test(openacc_running, the_link_is_cached_for_each_gpu_and_option)
{
    build_bound();
    for (int round = 0; round < 2; round++) {
        must_run("%s ./main", on_gpu("sm_80"));
        must_run("%s GOMP_NVPTX_JIT=-O0 ./main", on_gpu("sm_90"));
        must_run("mkdir %d && cd %d && %s ../main", round, round, on_gpu("sm_90"));
    }
    cr_expect_eq(counter("misses"), 3);
    cr_expect_eq(counter("hits"), 3);
    must_run("cmp 0/" FAKE_DRIVER_MODULE " 1/" FAKE_DRIVER_MODULE " && ! cmp 0/" FAKE_DRIVER_MODULE
             " " FAKE_DRIVER_MODULE);
}

Test(openacc_running, without_a_daemon_bindings_hold_and_the_driver_links_the_rest)
{
    build_bound();
    build_plain("accd-cc gcc");
    for (const char *const *trouble = STRINGS("ACCD_DISABLE=1", "ACCD_SOCKET=/dev/null/socket");
         *trouble; trouble++) {
        cr_expect_str_eq(constants_of(format("%s ./main", *trouble)), "2001.5");
        expect_contains(must_run("%s %s ./plain", on_gpu("sm_90"), *trouble), FAKE_DRIVER_LINKS);
        cr_expect_str_eq(loaded_constants(), "1001.5");
    }
    cr_expect_eq(daemon_pid(), 0);
    expect_lacks(must_run("%s ./plain", on_gpu("sm_90")), FAKE_DRIVER_LINKS);
    kill(daemon_pid(), SIGSTOP);
    cr_expect_str_eq(constants_of("./main"), "2001.5");
    kill(daemon_pid(), SIGCONT);
}

Test(openacc_running, the_toolkit_must_suit_the_driver)
{
    need(getenv("ACCD_TEST_OTHER_NVRTC") && getenv("ACCD_TEST_NVRTC_13"), "NVRTC 12 and 13");
    build_bound();
    build_plain("accd-cc gcc");
    const char *too_new = FAKE_DRIVER_VERSION "=12040 ACCD_NVRTC=$ACCD_TEST_NVRTC_13";
    expect_failure(format("%s %s", on_gpu("sm_90"), too_new),
                   "NVRTC 13 is too new for this CUDA 12 driver");
    expect_contains(must_run("%s %s ./plain", on_gpu("sm_90"), too_new), FAKE_DRIVER_LINKS);
    cr_expect_eq(counter("bypass_no_compiler"), 2);
    cr_expect_str_eq(constants_of("ACCD_NVRTC= " FAKE_DRIVER_VERSION
                                  "=12040 CUDA_HOME=${ACCD_TEST_NVRTC_13%/lib/*} "
                                  "CONDA_PREFIX=${ACCD_TEST_OTHER_NVRTC%/lib/*} ./main"),
                     "2001.5");
    cr_expect_eq(count_in_log("compiler: NVRTC 12"), 1);
    expect_contains(must_run("%s " FAKE_DRIVER_IS_CHOOSY "=1 ./plain", on_gpu("sm_90")),
                    FAKE_DRIVER_LINKS);
    cr_expect_str_eq(loaded_constants(), "1001.5");
}

Test(openacc_running, a_program_never_runs_unbound)
{
    put_file("main.c", BOUND_F CALLS_F);
    put_file("fast.cu", FAST);
    must_run("mkdir -p 'a prefix' && cd 'a prefix' && cp -r %s %s .",
             install_path(&test_arena, "lib"), install_path(&test_arena, "bin"));
    must_run("'a prefix/bin/accd-cc' gcc " FLAGS " main.c fast.cu -o main && rm -r 'a prefix'");
    expect_failure(on_gpu("sm_90"), DEVICE_LINK_GUARD);
    cr_expect_str_eq(must_run("%s ./main", on_host()), "1002.5\n");
    /* Another installation serves, if it is on the library path. */
    cr_expect_str_eq(constants_of(format("sh -c 'LD_LIBRARY_PATH=$LD_LIBRARY_PATH:%s ./main'",
                                         install_path(&test_arena, "lib"))),
                     "2001.5");
}

Test(openacc_running, what_only_the_gpu_tells_is_an_error_then)
{
    put_file(
        "main.c",
        "#pragma acc routine seq nohost device_type(sm_90) bind(fast)\nfloat f(float);" CALLS_F);
    put_file("fast.cu", FAST);
    must_run("accd-cc gcc " FLAGS " main.c fast.cu -o main");
    cr_expect_str_eq(constants_of("./main"), "2001.5");
    expect_failure(on_gpu("sm_80"),
                   "main.c:1: error: 'f' is not bound on sm_80, and has no body for the device");

    put_file("fast.cu", "#if __CUDA_ARCH__ >= 900\n" FAST "#endif\n");
    put_file("main.c", BOUND_F CALLS_F);
    must_run("accd-cc gcc " FLAGS " main.c fast.cu -o main");
    expect_failure(on_gpu("sm_80"),
                   "main.c:1: error: cannot bind 'f' to 'fast': the sources do not define it");
}

/* Whether or not libgomp has met the driver before the library comes. */
Test(openacc_running, a_library_is_bound_when_ctypes_loads_it)
{
    need(run("command -v python3").status == 0, "Python");
    must_run("make -s -f " PROGRAMS "/Makefile libbound.so libplain.so");
    const char *const *scripts =
        STRINGS("CDLL('./libbound.so').compute(c_float(1))",
                "CDLL('./libplain.so').compute(c_float(1)); CDLL('./libbound.so', os.RTLD_DEEPBIND "
                "* DEEP).compute(c_float(1))",
                "import _ctypes; _ctypes.dlclose(CDLL('./libbound.so')._handle); "
                "CDLL('./libbound.so').compute(c_float(1))");
    for (; *scripts; scripts++)
        cr_expect_str_eq(
            constants_of(format("python3 -c \"from ctypes import *; import os; DEEP = %d; %s\"",
                                !*SANITIZER_FLAGS, *scripts)),
            "2001.5");
}

#ifndef __SANITIZE_ADDRESS__
Test(openacc_running, the_preload_caches_plain_gccs_link)
{
    build_plain("gcc");
    put_file("openmp.c", "int main(int count, char **words) { float x = count;\n#pragma omp target "
                         "map(x)\nx += 1002.5f;\nreturn !x || !words; }\n");
    must_run("gcc -O2 -fopenmp -no-pie -foffload=nvptx-none -foffload-options=-Wa,--no-verify "
             "openmp.c -o openmp");
    build_bound();
    const char *const cases[][2] = {
        {"./plain", "1001.5"}, {"./openmp", "1002.5"}, {"./main", "2001.5"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (const char *const *summary = STRINGS("0 hits, 1 miss", "1 hits, 0 misses"); *summary;
             summary++) {
            const char *output =
                must_run("%s accdctl run --summary -- %s", on_gpu("sm_90"), cases[i][0]);
            expect_contains(output, *summary);
            expect_lacks(output, FAKE_DRIVER_LINKS);
            cr_expect_str_eq(loaded_constants(), cases[i][1]);
        }
    }
}
#endif
