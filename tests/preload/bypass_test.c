/* What cannot be cached runs in place, and is counted. */
#include <signal.h>
#include <stdlib.h>

#include "tests/preload/scripts.h"

SANDBOX_SUITE(bypass);

#define KERNEL "__global__ void k(int *p) { *p = VALUE; }\n"

Test(bypass, an_option_that_writes_a_file)
{
    put_file("k.cu", KERNEL);
    script_output(&nvrtc_13, compile_script(&nvrtc_13, "k.cu", "-DVALUE=1 --time=times.csv"), true);
    cr_expect_gt(get_file("times.csv").length, 0);
    cr_expect_eq(counter("bypass_option"), 1);
}

Test(bypass, hiprtc_without_an_architecture)
{
    put_file("k.cu", KERNEL);
    expect_as_plain(&hiprtc, "CreateProgram k.cu k.cu\nCompileProgram -DVALUE=1\noutput GetCode\n");
    cr_expect_eq(counter("bypass_no_architecture"), 1);
    cr_expect_eq(counter("compiles"), 0);
}

Test(bypass, a_function_that_is_not_known)
{
    /* A copy of NVRTC in which a function has a new name, with the same ELF hash. */
    const char *real = vendor_library(&nvrtc_13);
    must_run("LC_ALL=C sed s/nvrtcGetPTXSize/nvrtcGetPTXTHze/g %s >libnvrtc.so.13 && "
             "ln -s %s/libnvrtc-builtins.so.13.* .",
             real, path_folder(&test_arena, real));
    setenv(nvrtc_13.variable, format("%s/work/libnvrtc.so.13", sandbox_root), 1);

    put_file("k.cu", KERNEL);
    const char *once = "CreateProgram k.cu k.cu\nCompileProgram -DVALUE=1\nsize GetPTXTHze\n";
    expect_contains(expect_as_plain_twice(&nvrtc_13, format("%s%s", once, once)), "GetPTXTHze: 0");
    cr_expect_eq(counter("bypass_unknown_function"), 2);
}

Test(bypass, headers_behind_a_descriptor)
{
    put_file("k.cu", "#include <h.h>\n" KERNEL);
    put_file("inc/h.h", "#define VALUE 1\n");
    put_file("other/h.h", "#define VALUE 2\n");
    const char *script = compile_script(&nvrtc_13, "k.cu", "-I/proc/self/fd/9 -Iother");
    cr_expect_str_eq(must_run("%s 9<inc", script_command(&nvrtc_13, script, true)),
                     must_run("%s 9<inc", script_command(&nvrtc_13, script, false)));
    cr_expect_eq(counter("bypass_unrecorded"), 1);
}

Test(bypass, a_frozen_daemon_is_waited_for_once)
{
    put_file("k.cu", KERNEL);
    const char *once = compile_script(&nvrtc_13, "k.cu", "-DVALUE=1");
    expect_as_plain(&nvrtc_13, once);
    const pid_t daemon = daemon_pid();
    kill(daemon, SIGSTOP);
    must_run("strace -f -e trace=connect -o calls %s",
             script_command(&nvrtc_13, format("%s%s%s", once, once, once), true));
    expect_as_plain(&nvrtc_13, once);
    kill(daemon, SIGCONT);
    cr_expect_str_eq(must_run("grep -c run/socket calls"), "1\n");
    cr_expect_eq(counter("bypass_no_daemon"), 4);
}

Test(bypass, a_daemon_that_dies_during_the_compile)
{
    put_file("k.cu", KERNEL);
    const char *script = compile_script(&nvrtc_13, "k.cu", "-DVALUE=1");
    counter("requests");
    const pid_t daemon = daemon_pid();
    const pid_t client = start("exec %s >printed", script_command(&nvrtc_13, script, true));
    await(run("pgrep -P %d", daemon).status == 0);
    kill(daemon, SIGKILL);
    cr_expect_eq(finish(client), 0);
    cr_expect_str_eq(get_file("printed").data,
                     must_run("%s", script_command(&nvrtc_13, script, false)));
}

Test(bypass, a_daemon_that_cannot_start)
{
    put_file("k.cu", KERNEL);
    const char *socket = format("%s", getenv("ACCD_SOCKET"));
    setenv("ACCD_SOCKET", "/dev/null/socket", 1);
    expect_as_plain(&nvrtc_13, compile_script(&nvrtc_13, "k.cu", "-DVALUE=1"));
    setenv("ACCD_SOCKET", socket, 1);
    cr_expect_eq(counter("bypass_no_daemon"), 1);
}

Test(bypass, another_mount_namespace_gets_its_own_files)
{
    need(run("unshare -m true").status == 0, "the right to make a mount namespace");
    put_file("k.cu", "#include <h.h>\n" KERNEL);
    put_file("inc/h.h", "#define VALUE 1\n");
    put_file("other/h.h", "#define VALUE 2\n");
    const char *script = compile_script(&nvrtc_13, "k.cu", "-Iinc");
    const char *outside = must_run("%s", script_command(&nvrtc_13, script, true));
    const char *inside = "unshare -m sh -c 'mount --bind other inc && %s'";
    const char *plain = must_run(inside, script_command(&nvrtc_13, script, false));
    cr_expect_str_eq(must_run(inside, script_command(&nvrtc_13, script, true)), plain);
    cr_expect_str_neq(plain, outside);
}

Test(bypass, a_request_that_keeps_failing_in_workers_gets_no_more)
{
    /* Less than any worker needs; the kernels keep it busy until that is checked. */
    setenv("ACCD_MEMORY_LIMIT", "1M", 1);
    must_run("seq -f 'extern \"C\" __global__ void k%%g(float *p) { *p = sinf(*p); }' 100 >k.cu");
    for (int i = 0; i < 3; i++)
        expect_as_plain(&nvrtc_13, compile_script(&nvrtc_13, "k.cu", ""));
    cr_expect_eq(counter("worker_failures"), 2);
    cr_expect_eq(counter("requests"), 3);
}
