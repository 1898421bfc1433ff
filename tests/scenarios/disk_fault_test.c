/* Disks that are full, read-only or remote, and folders that are missing or someone else's. */
#include <signal.h>
#include <stdlib.h>

#include "base/install.h"
#include "tests/support/faults.h"
#include "tests/support/mounts.h"

MOUNTS_SUITE(disk_fault);

#define AS_NOBODY "setpriv --reuid 65534 --regid 65534 --clear-groups "

static void use_home(const char *home)
{
    unsetenv("ACCD_CACHE_DIR");
    setenv("HOME", home, 1);
}

/* The sandbox does not know this daemon, so it must end by itself. */
static void use_default_socket(void)
{
    unsetenv("ACCD_SOCKET");
    unsetenv("XDG_RUNTIME_DIR");
    setenv("ACCD_IDLE_TIMEOUT", "1", 1);
}

static void expect_cache_in(const char *folder)
{
    await_working_cache();
    const char *stats = must_run("accdctl stats");
    expect_contains(stats, folder);
}

Test(disk_fault, a_home_that_is_full_from_the_start)
{
    mount_disk("/tmp/home", "4m");
    use_home("/tmp/home");
    fill_disk("/tmp/home", 0);
    expect_contains(compile_number(1), "not cached");
    expect_preload_as_plain();
    must_run("rm /tmp/home/filler");
    expect_cache_in("/tmp/home/.cache/accd");
}

Test(disk_fault, a_cache_disk_that_fills_up_keeps_its_hits)
{
    mount_disk("/tmp/home", "4m");
    use_home("/tmp/home");
    expect_origin(1, "miss");
    fill_disk("/tmp/home", 0);
    expect_contains(compile_number(2), "No space left");
    expect_origin(1, "hit");
    expect_preload_as_plain();
    must_run("rm /tmp/home/filler");
    expect_origin(2, "miss");
    expect_origin(1, "hit");
}

Test(disk_fault, a_read_only_home_or_cache)
{
    mount_disk("/tmp/home", "4m");
    setenv("ACCD_CACHE_DIR", "/tmp/home/.cache/accd", 1);
    expect_origin(1, "miss");
    kill_daemon(SIGTERM);
    must_run("mount -o remount,ro /tmp/home");
    expect_contains(compile_number(1), "Read-only file system");
    expect_preload_as_plain();
    await(!daemon_pid());
    use_home("/tmp/home");
    expect_cache_in("/var/tmp/accd-");
}

Test(disk_fault, no_home)
{
    use_home("/dev/null/home");
    expect_cache_in("/var/tmp/accd-");
    kill_daemon(SIGTERM);
    unsetenv("HOME");
    expect_cache_in("/var/tmp/accd-");
}

/* A compiler can run out of space at any of its writes. */
EVERY_TARGET_TEST(disk_fault, a_full_temporary_folder_gives_the_module_or_a_failure)
{
    mount_disk("/tmp/small", "8m");
    setenv("TMPDIR", "/tmp/small", 1);
    put_file("k.c", "#include \"h.h\"\nfloat value(void) { return VALUE; }" VALUE_KERNEL);
    put_file("h.h", "#define VALUE 11.5f\n");
    must_run("accdctl compile k.c --arch %s -o right", arch);
    unsigned failures = 0;
    for (unsigned pages = 0;; pages += 1 + pages / 4) {
        fill_disk("/tmp/small", pages);
        const char *command = format("accdctl compile k.c --arch %s -o module -DN=%u", arch, pages);
        if (run("%s", command).status == 0)
            break;
        failures++;
        cr_expect_eq(counter("entries"), 1, "a failure with %u free pages was cached", pages);
    }
    cr_expect_gt(failures, 0);
    must_run("cmp right module");
    await(equals(must_run("ls /tmp/small"), "filler\n"));
}

Test(disk_fault, nowhere_to_write_at_all)
{
    for (const char *const *folder = STRINGS("/tmp", "/var/tmp", "/dev/shm"); *folder; folder++)
        must_run("mount -o remount,ro %s", *folder);
    use_home("/tmp/home");
    use_default_socket();
    unsetenv("TMPDIR");
    expect_preload_as_plain();
    const struct ran ran = run("accdctl compile k.cu --arch sm_90 -o module");
    cr_expect_neq(ran.status, 0);
    expect_contains(ran.output, "cannot create a folder in /tmp: Read-only file system");
}

Test(disk_fault, a_cache_on_a_network_file_system_moves_to_the_node)
{
    need(run("command -v bindfs && test -w /dev/fuse").status == 0, "bindfs and FUSE");
    must_run("mkdir /tmp/server /tmp/remote");
    const pid_t server =
        start("exec setpriv --pdeathsig KILL bindfs -f /tmp/server /tmp/remote 2>/dev/null");
    await(run("mountpoint /tmp/remote").status == 0);
    setenv("ACCD_CACHE_DIR", "/tmp/remote/cache", 1);
    expect_cache_in("/var/tmp/accd-");
    kill_daemon(SIGTERM);
    use_home("/tmp/remote");
    expect_cache_in("/var/tmp/accd-");
    cr_expect_str_empty(must_run("find /tmp/server -type f"));
    kill(server, SIGKILL);
    finish(server);
}

/* What another user can have put at a path: a folder, a link to one of ours, or a file. */
static const char *const squatters[] = {"mkdir -m 777 $at", "mkdir -m 755 $at",
                                        "ln -s /tmp/ours $at", "touch $at"};

static void squat(const char *path, const char *how)
{
    need(geteuid() == 0, "root, to act as another user");
    must_run("at=%s && mkdir -p /tmp/ours && rm -rf $at && " AS_NOBODY "%s", path, how);
}

static void expect_untouched(const char *path)
{
    cr_expect_str_empty(must_run("find /tmp/ours %s -mindepth 1", path));
}

Test(disk_fault, a_socket_folder_that_another_user_made_first)
{
    use_default_socket();
    squat("/var/tmp/accd-0", squatters[0]);
    squat("/dev/shm/accd-0", squatters[0]);
    for (size_t i = 0; i < COUNT_OF(squatters); i++) {
        squat("/tmp/accd-0", squatters[i]);
        expect_contains(compile_number(1), "not cached");
        expect_untouched("/tmp/accd-0");
    }
    expect_preload_as_plain();
    must_run("rmdir /var/tmp/accd-0");
    expect_origin(1, "miss");
}

Test(disk_fault, two_users_with_one_temporary_folder_neither_see_nor_block_each_other)
{
    need(geteuid() == 0, "root, to act as another user");
    use_default_socket();
    must_run("cd %s && mkdir /tmp/prefix && cp --parents bin/accdctl " INSTALLED_DAEMON
             " " INSTALLED_WORKER " " INSTALLED_RECORDER
             " /tmp/prefix && chmod -R a+rX /tmp/prefix",
             install_path(&test_arena, ""));
    put_file("/tmp/k.c", "int n;\n");
    cr_assert_eq(chdir("/tmp"), 0);
    const char *compile =
        "env -i PATH=/usr/bin:/bin ACCD_IDLE_TIMEOUT=1 prefix/bin/accdctl compile "
        "-v k.c --arch host -o /dev/null";
    for (const char *const *origin = STRINGS(": miss, ", ": hit, "); *origin; origin++) {
        const char *others = must_run(AS_NOBODY "%s", compile);
        const char *ours = must_run("%s", compile);
        expect_contains(others, *origin);
        expect_contains(ours, *origin);
    }
    cr_expect_str_eq(must_run("stat -c %%a /tmp/accd-0 /var/tmp/accd-0"), "700\n700\n");
}

Test(disk_fault, a_cache_folder_that_another_user_made_first)
{
    for (size_t i = 0; i < COUNT_OF(squatters); i++) {
        squat("/tmp/cache", squatters[i]);
        /* A slash would make lstat follow the link. */
        setenv("ACCD_CACHE_DIR", "/tmp/cache/", 1);
        expect_contains(compile_number(1), "cannot use the cache");
        expect_untouched("/tmp/cache");
        await(!daemon_pid());
    }
    squat("/var/tmp/accd-0", squatters[0]);
    use_home("/dev/null/home");
    expect_cache_in(" /tmp/accd-0/");
    expect_untouched("/var/tmp/accd-0");
}

Test(disk_fault, a_cache_folder_that_becomes_anothers_link_under_a_daemon)
{
    setenv("ACCD_CACHE_DIR", "/tmp/cache", 1);
    expect_origin(1, "miss");
    squat("/tmp/cache", squatters[2]);
    expect_contains(compile_number(2), "cannot use the cache");
    expect_untouched("/tmp/cache");
    must_run("rm /tmp/cache");
    await_working_cache();
}
