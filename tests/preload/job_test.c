/* The preload in whole jobs: shells, launchers and Python. */
#include <signal.h>
#include <stdlib.h>

#include "base/install.h"
#include "tests/preload/scripts.h"

SANDBOX_SUITE(job);

Test(job, a_process_that_compiles_nothing_is_left_alone)
{
    cr_expect_str_eq(
        must_run(
            "strace -f -o calls -e trace=%%network,%%process,openat,write -E LD_PRELOAD=%s true",
            install_path(&test_arena, INSTALLED_PRELOAD)),
        "");
    cr_expect_str_eq(run("grep -vE 'execve|exit|\\.so' calls").output, "");
    expect_contains(get_file("calls").data, INSTALLED_PRELOAD);
    put_file("main.c", "int main(void) { return 7; }\n");
    const struct ran ran = run("accdctl run -- sh -c 'cc main.c && ./a.out'");
    cr_expect_eq(ran.status, 7);
    cr_expect_str_eq(ran.output, "");
    cr_expect_eq(daemon_pid(), 0);
}

Test(job, a_library_that_was_not_linked_to_nvrtc_sees_the_compile)
{
    put_file("size.c",
             "int nvrtcGetPTXSize(void *, long *);\n"
             "long size(void *program) { long n = 0; nvrtcGetPTXSize(program, &n); return n; }\n");
    put_file("main.c", "int main(void) { void *p; nvrtcCreateProgram(&p, \"__global__ void k() "
                       "{}\", 0L, 0, 0L, 0L);\n"
                       "nvrtcCompileProgram(p, 0, 0L); return size(p) < 100; }\n");
    const char *library = vendor_library(&nvrtc_13);
    must_run("cc -shared -fPIC size.c -o size.so && cc -w -std=gnu89 main.c ./size.so %s "
             "-Wl,-rpath,%s && accdctl run ./a.out",
             library, path_folder(&test_arena, library));
    cr_expect_eq(counter("bypass_unknown_function"), 1);
}

Test(job, run_passes_on_signals_and_the_status)
{
    for (const char *const *option = STRINGS("", "--summary"); *option; option++) {
        cr_expect_eq(run("accdctl run %s sh -c 'exit 42'", *option).status, 42);
        cr_expect_eq(run("accdctl run %s sh -c 'kill -HUP $$'", *option).status, 128 + SIGHUP);
        const struct ran missing = run("accdctl run %s no-such-command", *option);
        cr_expect_eq(missing.status, 127);
        expect_contains(missing.output, "cannot run no-such-command");
        const pid_t command = start("exec accdctl run %s sh -c 'trap \"exit 9\" USR1; : >ready; "
                                    "while :; do sleep 0.05; done' 2>/dev/null",
                                    *option);
        await(unlink("ready") == 0);
        kill(command, SIGUSR1);
        cr_expect_eq(finish(command), 9);
    }
}

Test(job, a_signal_to_the_group_arrives_once)
{
    const pid_t command =
        start("exec setsid accdctl run --summary sh -c 'trap \"echo >>got\" USR1; "
              "trap exit USR2; : >ready; while :; do :; done' 2>/dev/null");
    await(access("ready", F_OK) == 0 && equals(run("pgrep -cP %d", command).output, "2\n"));
    kill(-command, SIGUSR1);
    await(access("got", F_OK) == 0);
    kill(command, SIGUSR2);
    finish(command);
    cr_expect_eq(get_file("got").length, 1);
}

Test(job, sixty_four_ranks_compile_each_kernel_once)
{
    need(run("command -v mpirun").status == 0, "mpirun");
    put_file("k.cu", "__global__ void k(int *p) { *p = VALUE; }\n");
    const char *script = format("%s%s", compile_script(&nvrtc_13, "k.cu", "-DVALUE=1"),
                                compile_script(&nvrtc_13, "k.cu", "-DVALUE=2"));
    const char *summary =
        must_run("accdctl run --summary -- mpirun --allow-run-as-root --oversubscribe -n 64 "
                 "sh -c '%s | cksum' >sums",
                 script_command(&nvrtc_13, script, true));
    expect_contains(summary, "accd: 126 hits, 2 misses, 0 bypasses");
    cr_expect_eq(counter("compiles"), 2);
    cr_expect_str_eq(must_run("sort -u sums"),
                     must_run("%s | cksum", script_command(&nvrtc_13, script, false)));
}

static void expect_client_unchanged(const char *client, int compiles)
{
    const char *python = getenv("ACCD_TEST_PYTHON");
    need(python != NULL, "a Python with CuPy and cuda.core");

    const char *command =
        format("%s " SOURCE_FOLDER "/tests/preload/clients.py %s", python, client);
    const char *plain = must_run("%s", command);
    expect_contains(plain, "_Z5scaleIfEvPT_");
    const char *summaries[] = {format("accd: 0 hits, %d misses, 0 bypasses", compiles),
                               format("accd: %d hits, 0 misses, 0 bypasses", compiles)};
    for (size_t i = 0; i < COUNT_OF(summaries); i++) {
        expect_contains(must_run("accdctl run --summary -- %s >printed", command), summaries[i]);
        cr_expect_str_eq(get_file("printed").data, plain);
    }
}

Test(job, cupy_gets_the_same_binaries)
{
    expect_client_unchanged("cupy", 2);
}

Test(job, cuda_core_gets_the_same_binaries)
{
    setenv("LD_LIBRARY_PATH", install_path(&test_arena, "tests/fake-driver"), 1);
    expect_client_unchanged("cuda.core", 4);
}
