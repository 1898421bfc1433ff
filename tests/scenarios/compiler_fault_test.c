/* Inputs that make a vendor's compiler crash, hang or misbehave, and workers that are killed. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/preload/scripts.h"
#include "tests/support/faults.h"

SANDBOX_SUITE(compiler_fault);

#define KERNEL "extern \"C\" __global__ void k(float *p) { *p = *p * 3 + 1; }\n"

/* No file is left, and the same daemon compiles the next source as a new process would. */
static void expect_no_trace(const char *arch)
{
    unsetenv("ACCD_TIME_LIMIT");
    unsetenv("ACCD_MEMORY_LIMIT");
    put_file("good.cu", KERNEL);
    cr_expect_str_eq(origin_of("good.cu --arch %s -o module", arch), "miss");
    must_run("ACCD_DISABLE=1 accdctl compile good.cu --arch %s -o plain && cmp plain module", arch);
    await(!*must_run("ls $TMPDIR"));
    cr_expect_eq(count_in_log("listening on"), 1);
}

static void expect_failure(const char *arch, const char *source, const char *options,
                           const char *message)
{
    need_compiler(arch);
    put_file("bad.cu", source);
    const struct ran ran = run("accdctl compile bad.cu --arch %s -o module -- %s", arch, options);
    cr_expect_eq(ran.status, 1);
    expect_contains(ran.output, message);
}

Test(compiler_fault, hiprtc_exits_with_success_or_keeps_an_option)
{
    expect_failure("gfx90a", KERNEL, "-mllvm --help", "exited with status 0");
    must_run("accdctl compile bad.cu --arch gfx90a -o crippled -- -mllvm -opt-bisect-limit=5");
    expect_no_trace("gfx90a");
    cr_expect_neq(run("cmp crippled module").status, 0);
}

Test(compiler_fault, nvrtc_prints_grows_or_hangs)
{
    expect_failure("sm_90", KERNEL, "-Xptxas=--help", "ptxas fatal");
    setenv("ACCD_MEMORY_LIMIT", "300M", 1);
    expect_failure("sm_90",
                   "__device__ char big[1ul << 31] = {1};\n"
                   "__global__ void k(char *p) { *p = big[*p]; }\n",
                   "", "memory limit");
    setenv("ACCD_TIME_LIMIT", "500ms", 1);
    expect_failure("sm_90",
                   "extern \"C\" __device__ double _Z1ff(double);\n"
                   "__device__ double g(double x) { return _Z1ff(x); }\n"
                   "__device__ float f(float x) { return x + 1; }\n"
                   "__global__ void k(double *p) { *p = g(*p) + f(*p); }\n",
                   "", "time limit");
    expect_no_trace("sm_90");
}

GPU_TEST(compiler_fault, a_pipe_as_a_header)
{
    cr_assert_eq(mkfifo("pipe.h", 0600), 0);
    setenv("ACCD_TIME_LIMIT", "300ms", 1);
    expect_failure(arch, "#include \"pipe.h\"\n", "", "time limit");
    expect_no_trace(arch);
}

/* The program then meets the same end in place, and leaves hiprtc's folders in its own TMPDIR. */
Test(compiler_fault, the_preload_lets_hiprtc_end_the_program)
{
    counter("requests");
    const char *daemons_folder = format("%s", getenv("TMPDIR"));
    setenv("TMPDIR", format("%s/work", sandbox_root), 1);
    put_file("k.cu", KERNEL);
    for (const char *const *options =
             STRINGS("gfx999", "gfx90a -mllvm -bogus", "gfx90a -mllvm --help");
         *options; options++) {
        const char *script =
            format("CreateProgram k.cu k.cu\nCompileProgram --offload-arch=%s\nDestroyProgram\n",
                   *options);
        const char *output = expect_as_plain(&hiprtc, script);
        expect_lacks(output, "DestroyProgram");
    }
    cr_expect_eq(counter("worker_failures"), 3);
    cr_expect_eq(counter("entries"), 0);
    cr_expect_str_empty(must_run("ls %s", daemons_folder));
}

Test(compiler_fault, the_preload_keeps_nvrtcs_oddities)
{
    put_file("k.cu", KERNEL);
    const char *help = compile_script(&nvrtc_13, "k.cu", "-Xptxas=--help");
    for (int i = 0; i < 2; i++)
        expect_contains(expect_as_plain(&nvrtc_13, help), "--maxrregcount");
    put_file("k.cu", "// \xff\n" KERNEL);
    expect_as_plain(&nvrtc_13, compile_script(&nvrtc_13, "k.cu", ""));
}

Test(compiler_fault, a_compile_past_a_limit_runs_in_place)
{
    setenv("ACCD_MEMORY_LIMIT", "1M", 1);
    put_file("k.cu", KERNEL);
    const char *script = compile_script(&hiprtc, "k.cu", "");
    expect_contains(expect_as_plain(&hiprtc, script), "CompileProgram: 0");
    cr_expect_eq(counter("worker_failures"), 1);
}

/* hiprtc makes a file of each name. The program's own compile may, but a worker must not. */
Test(compiler_fault, names_that_climb_leave_no_file_in_the_daemons_folder)
{
    enum { DEEPER = 20 };
    struct text down = {.arena = &test_arena};
    for (int i = 0; i < DEEPER; i++)
        text_puts(&down, "/d");
    const char *const folders[] = {format("%s/daemon%s", sandbox_root, down.data),
                                   format("%s/program%s", sandbox_root, down.data)};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        cr_assert_eq(folder_create(folders[i]), 0);
        setenv("TMPDIR", folders[i], 1);
        counter("requests");
    }
    put_file("k.cu", KERNEL);
    put_file("h.h", "\n");
    const char *far = string_replace(&test_arena, down.data, "/d", "../");
    for (const char *const *names =
             STRINGS("../../../k.cu k.cu ../../../h.h h.h", format("%sk.cu k.cu", far),
                     format("k.cu k.cu %sh.h h.h", far));
         *names; names++)
        expect_as_plain(&hiprtc, format("CreateProgram %s\nCompileProgram %s\noutput GetCode\n",
                                        *names, hiprtc.architecture));
    await(!*must_run("find ../daemon -name 'accd-work-*' -prune"));
    cr_expect_str_empty(must_run("find ../daemon -type f"));
}

static pid_t only_child(pid_t parent)
{
    return (pid_t)strtol(must_run("pgrep -n -P %d", parent), NULL, 10);
}

Test(compiler_fault, a_killed_supervisor_leaves_no_process_and_no_file)
{
    signal(SIGPIPE, SIG_IGN);
    put_file("k.c", "#include \"h.h\"\nfloat value(void) { return 11.5f; }\n");
    cr_assert_eq(mkfifo("h.h", 0600), 0);
    const pid_t client = start("exec accdctl compile k.c --arch host -o module");
    AUTO_CLOSE int pipe_fd = -1;
    await((pipe_fd = open("h.h", O_WRONLY | O_NONBLOCK | O_CLOEXEC)) >= 0);
    must_run("touch header && mv header h.h");
    kill(only_child(only_child(daemon_pid())), SIGKILL);
    cr_expect_eq(finish(client), 0);
    cr_expect(yields("host", "module", 11.5f));
    await(write(pipe_fd, " ", 1) < 0);
    kill_daemon(SIGTERM);
    expect_origin(1, "miss");
    await(!*must_run("ls $TMPDIR"));
}
