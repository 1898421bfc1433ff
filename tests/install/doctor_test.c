#include <signal.h>
#include <stdlib.h>

#include "base/install.h"
#include "tests/install/report.h"
#include "tests/support/mounts.h"

#define DOCTOR "accdctl doctor --json"

/* A compiler that is not there, where the real one would only take time. */
static void enter_bare(void)
{
    sandbox_enter();
    unsetenv("ACCD_HIPRTC");
    setenv("ACCD_MAX_SIZE", "10M", 1);
    put_file("bin/gcc", "#!/bin/sh\necho 11\n");
    must_run("chmod +x bin/gcc");
    setenv("PATH", format("%s/work/bin:%s", sandbox_root, getenv("PATH")), 1);
}

TestSuite(doctor, .init = enter_bare, .fini = sandbox_leave, .timeout = 300);
MOUNTS_SUITE(doctor_disks);

/* The first finding with this name and status must mention `detail`, and its remedy `remedy`. */
static void expect_finding(const char *report, const char *name, const char *status,
                           const char *detail, const char *remedy)
{
    const char *start = strstr(report, format(".name=%s\n.checks.status=%s\n", name, status));
    cr_assert_not_null(start, "%s is not %s in:\n%s", name, status, report);
    const char *advice = strstr(start, ".checks.remedy=");
    expect_contains(format("%.*s", (int)(advice - start), start), detail);
    expect_contains(format("%.*s\n", (int)strcspn(advice, "\n"), advice), remedy);
}

#define NO_REMEDY "remedy=\n"

Test(doctor, a_sound_machine_passes_and_nothing_is_counted)
{
    need_compiler("sm_90");
    const char *hiprtc = getenv("ACCD_TEST_HIPRTC") ?: "";
    need(*hiprtc, "hiprtc");
    must_run("rm bin/gcc");
    need(run("test -e $(dirname $(gcc -print-prog-name=cc1))/accel/nvptx-none").status == 0,
         "GCC's nvptx offloading");
    setenv("ACCD_HIPRTC", hiprtc, 1);
    setenv("LD_LIBRARY_PATH", install_path(&test_arena, "tests/fake-driver"), 1);
    const char *report = flat_json(0, DOCTOR);
    expect_contains(report, ".ok=true\n");
    expect_finding(report, "daemon", "ok", "/run/socket", NO_REMEDY);
    expect_contains(report, format("=%s, on %s", getenv("ACCD_CACHE_DIR"),
                                   must_run("findmnt -no FSTYPE -T . | tail -1 | tr -d '\\n'")));
    expect_finding(report, "gpus", "ok", "sm_80, sm_90", NO_REMEDY);
    expect_finding(report, "nvrtc", "ok", "/libnvrtc.so", NO_REMEDY);
    expect_finding(report, "nvjitlink", "ok", "NVRTC", NO_REMEDY);
    expect_finding(report, "hiprtc", "ok", "/libhiprtc.so", NO_REMEDY);
    expect_finding(report, "host", "ok", "cc", NO_REMEDY);
    expect_finding(report, "gcc-nvptx", "ok", "nvptx-none", NO_REMEDY);
    expect_finding(report, "remote", "absent", "no store", "ACCD_REMOTE");
    cr_expect_eq(counter("requests") + counter("entries"), 0);
    cr_expect_str_eq(must_run("ls"), "bin\n");
}

Test(doctor, a_named_compiler_must_work_and_another_may_be_absent)
{
    setenv("ACCD_NVRTC", "/no/libnvrtc.so", 1);
    const char *report = flat_json(1, "ACCD_CC=no-such-cc ACCD_CLANG=no-clang " DOCTOR);
    expect_finding(report, "opencl-amd", "failed", "no-clang", "ACCD_CLANG");
    expect_contains(report, ".ok=false\n");
    expect_finding(report, "nvrtc", "failed", "/no/libnvrtc.so", "ACCD_NVRTC");
    expect_finding(report, "host", "failed", "'no-such-cc'", "ACCD_CC");
    expect_finding(report, "gcc", "absent", "version 11", "GCC 12");

    unsetenv("ACCD_NVRTC");
    report = flat_json(0, format("PATH=%s " DOCTOR, install_path(&test_arena, "bin")));
    expect_finding(report, "opencl-nvidia", "absent", "needs Clang", "install");
    expect_finding(report, "host", "absent", "cannot find", "install");
    expect_finding(report, "gcc", "absent", "cannot run gcc", "GCC 12");
}

Test(doctor, a_compiler_must_know_the_machines_gpu)
{
    need_compiler("sm_90");
    put_file("driver.c", "int cuInit(unsigned flags) { return 0; }\n"
                         "int cuDeviceGetCount(int *count) { *count = 1; return 0; }\n"
                         "int cuDeviceGet(int *device, int i) { *device = i; return 0; }\n"
                         "int cuDeviceGetAttribute(int *value, int which, int device)\n"
                         "{ *value = which == 75 ? 3 : 0; return 0; }\n");
    must_run("cc -shared -fPIC driver.c -o libcuda.so.1");
    expect_finding(flat_json(1, "LD_LIBRARY_PATH=$PWD " DOCTOR), "nvrtc", "failed",
                   "this machine's sm_30", "CUDA_HOME");
}

Test(doctor, a_compiler_that_cannot_be_cached_is_a_warning)
{
    put_file("bin/unseen-cc", "#!/bin/sh\nunset LD_PRELOAD\nexec cc \"$@\"\n");
    must_run("chmod +x bin/unseen-cc");
    setenv("ACCD_CC", "unseen-cc", 1);
    put_file("k.c", "int x;\n");
    cr_assert_str_eq(origin_of("k.c --arch host -o out"), "uncached");
    expect_finding(flat_json(0, DOCTOR), "host", "warning", "not cached", "dynamically");
}

Test(doctor, gcc_is_asked_for_each_offload_compiler)
{
    put_file("bin/gcc", "#!/bin/sh\ncase $1 in\n"
                        "-dumpversion) echo 14;;\n"
                        "-print-prog-name=*nvptx*) echo /there;;\n"
                        "-print-*) echo ${1#*=};;\n"
                        "*) [ -z \"$BROKEN\" ] || { echo no assembler >&2; exit 1; };;\nesac\n");
    const char *report = flat_json(0, DOCTOR);
    expect_finding(report, "gcc-nvptx", "warning", "run on the host", "libgomp-plugin-nvptx1");
    expect_finding(report, "gcc-amdgcn", "absent", "GCC 14", "gcc-14-offload-amdgcn");
    expect_finding(flat_json(1, "BROKEN=1 " DOCTOR), "gcc-nvptx", "failed", "no assembler",
                   "again");
}

Test(doctor, bad_settings_do_not_hide_the_rest)
{
    setenv("ACCD_WORKRES", "2", 1);
    expect_finding(flat_json(0, DOCTOR), "settings", "warning", "'ACCD_WORKERS'?", "Correct");
    expect_contains(flat_json(1, DOCTOR " --strict"), ".ok=false");

    put_file("../config/accd/accd.conf", "workers = https://ann:s3cret@a.invalid\033[2J\n");
    const char *report = flat_json(1, DOCTOR);
    expect_finding(report, "settings", "failed", "accd.conf:1: workers must be", "Correct");
    expect_finding(report, "host", "ok", "cc", NO_REMEDY);
    const char *table = run("accdctl doctor").output;
    expect_contains(table, "https://ann:***@a.invalid?[2J");
    expect_contains(table, "\n1 failure, ");
    expect_lacks(table, "\033");
}

Test(doctor, a_daemon_that_is_outdated_frozen_or_switched_off)
{
    counter("requests");
    expect_finding(flat_json(0, "ACCD_MAX_SIZE=1M " DOCTOR), "daemon", "warning", "max_size",
                   "SIGTERM");
    expect_finding(flat_json(0, "ACCD_CACHE_DIR=$PWD/other " DOCTOR), "daemon", "warning",
                   "cache_dir", "SIGTERM");
    expect_finding(flat_json(0, "ACCD_DISABLE=1 " DOCTOR), "daemon", "warning", "switched off",
                   "ACCD_DISABLE");
    kill(daemon_pid(), SIGSTOP);
    const char *report = flat_json(1, DOCTOR);
    expect_finding(report, "daemon", "failed", "does not answer", "kill");
    expect_finding(report, "host", "ok", "cc", NO_REMEDY);
}

Test(doctor, unusable_folders)
{
    must_run("mkdir -m 777 ../cache");
    const char *report = flat_json(1, "TMPDIR=/no/tmp ACCD_LOG=/no/log " DOCTOR);
    expect_finding(report, "cache", "failed", "/cache: ", "ACCD_CACHE_DIR");
    expect_finding(report, "temporary", "failed", "/no/tmp", "TMPDIR");
    kill_daemon(SIGTERM);
    must_run("chmod 700 ../cache");
    expect_finding(flat_json(0, "ACCD_LOG=/no/log " DOCTOR), "log", "warning", "/no/log",
                   "ACCD_LOG");
}

Test(doctor, a_static_launcher_before_the_compiler_is_named)
{
    put_file("launcher.c", "#include <unistd.h>\nint main(int n, char **v) { *v = \"cc\"; "
                           "return execvp(*v, v); }\n");
    for (const char *const *kind = STRINGS("static", "static-pie"); *kind; kind++) {
        must_run("cc -%s launcher.c -o %s", *kind, *kind);
        expect_finding(flat_json(0, format("ACCD_CC=./%s " DOCTOR, *kind)), "host", "warning",
                       format("%s is linked statically", *kind), "dynamically");
    }
}

Test(doctor, a_missing_part_is_named)
{
    must_run("mkdir prefix && cp -r %s %s prefix && rm prefix/" INSTALLED_PRELOAD,
             install_path(&test_arena, "bin"), install_path(&test_arena, "lib"));
    expect_finding(flat_json(1, "prefix/bin/" DOCTOR), "install", "failed", INSTALLED_PRELOAD,
                   "Install");
}

Test(doctor, each_remote_store_is_tried)
{
    put_file("key", "a key that is long enough not to be guessed\n");
    put_file("file", "");
    must_run("mkdir store && chmod 600 key");
    setenv("ACCD_REMOTE_KEY_FILE", "key", 1);
    expect_finding(flat_json(0, "ACCD_REMOTE=$PWD/store " DOCTOR), "remote", "ok", "writing",
                   NO_REMEDY);
    must_run("chmod 644 key");
    const char *report = flat_json(1, "ACCD_REMOTE=$PWD/store,$PWD/file/store " DOCTOR);
    expect_finding(report, "remote", "warning", "work/store: ", "chmod o-r");
    expect_finding(report, "remote", "failed", "file/store: ", "");
    report = flat_json(1, "ACCD_REMOTE=gopher://ann:s3cret@a.invalid " DOCTOR);
    expect_finding(report, "remote", "failed", "ACCD_REMOTE", "accdctl remote check");
    expect_lacks(report, "s3cret");
}

Test(doctor, colour_is_for_terminals)
{
    expect_contains(must_run("TERM=xterm NO_COLOR= script -qec 'accdctl doctor' /dev/null"),
                    "\033[32mok");
}

Test(doctor_disks, a_cache_that_is_in_memory_or_outgrows_its_disk)
{
    mount_disk("../cache", "8M");
    expect_finding(flat_json(0, DOCTOR), "cache", "warning", "on tmpfs", "ACCD_MAX_SIZE");
    kill_daemon(SIGTERM);
    expect_finding(flat_json(0, "ACCD_MAX_SIZE=1M " DOCTOR), "cache", "warning", "on tmpfs",
                   "takes memory");
}

Test(doctor_disks, a_network_folder_is_passed_over)
{
    need(run("command -v bindfs && test -w /dev/fuse").status == 0, "bindfs");
    must_run("mkdir real network && bindfs real network");
    const struct ran ran = run("ACCD_CACHE_DIR=$PWD/network/cache accdctl doctor");
    must_run("umount -l network");
    expect_contains(ran.output, "network/cache is passed over, since SQLite is not safe on fuse");
    expect_contains(ran.output, "/var/tmp/accd-");
}
