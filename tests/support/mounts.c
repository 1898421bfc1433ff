#include "tests/support/mounts.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/statvfs.h>

#include "base/install.h"

static int original_namespace = -1;

void mount_disk(const char *folder, const char *size)
{
    cr_assert_eq(folder_create(folder), 0);
    cr_assert_eq(mount("tmpfs", folder, "tmpfs", 0, format("mode=755,size=%s", size)), 0);
}

void fill_disk(const char *folder, unsigned free_pages)
{
    AUTO_CLOSE const int fd =
        open(format("%s/filler", folder), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    struct statvfs disk;
    cr_assert_eq(fstatvfs(fd, &disk), 0);
    cr_assert_gt(disk.f_bavail, free_pages);
    cr_assert_eq(posix_fallocate(fd, 0, (off_t)((disk.f_bavail - free_pages) * disk.f_bsize)), 0);
}

static void hide_shared_folders(void)
{
    const char *const kept[] = {SOURCE_FOLDER, SOURCE_FOLDER "/.toolchains",
                                install_path(&test_arena, ""), sandbox_root};
    const char *paths[COUNT_OF(kept)];
    int fds[COUNT_OF(kept)];
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        paths[i] = path_resolved(&test_arena, kept[i]);
        fds[i] = open(kept[i], O_PATH | O_CLOEXEC);
    }
    for (const char *const *folder = STRINGS("/tmp", "/var/tmp", "/dev/shm"); *folder; folder++)
        cr_assert_eq(mount("tmpfs", *folder, "tmpfs", 0, "mode=1777"), 0);
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        AUTO_CLOSE const int fd = fds[i];
        if (!paths[i] || access(paths[i], F_OK) == 0)
            continue;
        cr_assert_eq(folder_create(paths[i]), 0);
        cr_assert_eq(mount(format("/proc/self/fd/%d", fd), paths[i], NULL, MS_BIND, NULL), 0);
    }
}

void mounts_enter(void)
{
    original_namespace = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
    need(unshare(CLONE_NEWNS) == 0, "the right to make a mount namespace");
    cr_assert_eq(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), 0);
    sandbox_enter();
    hide_shared_folders();
    cr_assert_eq(chdir(format("%s/work", sandbox_root)), 0);
}

void mounts_leave(void)
{
    if (!sandbox_root)
        return;
    kill_daemon(SIGTERM);
    /* In here the sandbox is a mount point, which cannot be removed. */
    setns(original_namespace, CLONE_NEWNS);
    sandbox_leave();
}
