#include "tests/soak/inputs.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/files.h"

enum { POPULAR_KERNELS = 2, ONE_RARE_IN = 120, REQUESTS_FOR_ALL_KERNELS = 20000 };

const struct way ways[WAY_COUNT] = {
    {"preload, NVRTC", "-arch=sm_90", "ACCD_TEST_NVRTC_13", "nvrtc", "CUBIN", true, KERNEL_LIMIT},
    /* Its logs name a temporary folder. */
    {"preload, hiprtc", "--offload-arch=gfx90a", "ACCD_TEST_HIPRTC", "hiprtc", "Code", false, 5},
    {"libaccd, NVRTC", "sm_90", .has_steady_log = true, .kernel_limit = 8},
    {"libaccd, hiprtc", "gfx90a", .has_steady_log = true, .kernel_limit = 5},
    {"libaccd, host", "host", .has_steady_log = true, .kernel_limit = 8},
};

struct input input_pick(struct random *random, unsigned long requests)
{
    const unsigned way = (unsigned)random_below(random, WAY_COUNT);
    unsigned kernels = ways[way].kernel_limit;
    if (requests < REQUESTS_FOR_ALL_KERNELS)
        kernels = kernels / 5;
    else if (random_below(random, ONE_RARE_IN) > 0)
        kernels = POPULAR_KERNELS;
    return (struct input){way, (unsigned)random_below(random, kernels)};
}

/* Some fail to compile with one of the values. */
const char *input_source(struct arena *arena, struct input input)
{
    return arena_printf(arena,
                        "#include <outer.h>\nstatic_assert(%u != 1 || VALUE != 1, \"\");\n"
                        "extern \"C\" %s void k(float *p) { *p = *p * %u.5f + VALUE; }\n",
                        input.kernel % 4, equals(ways[input.way].arch, "host") ? "" : "__global__",
                        input.kernel);
}

static void replace(const struct headers *headers, const char *name, const char *text)
{
    AUTO_ARENA struct arena arena = {0};
    const char *path = arena_printf(&arena, "%s/%s", headers->folder, name);
    const char *draft = arena_printf(&arena, "%s/draft", headers->folder);
    if (folder_create(path_folder(&arena, path)) < 0 || file_write(draft, text, strlen(text)) < 0 ||
        rename(draft, path) < 0)
        err(EXIT_FAILURE, "cannot write %s", path);
}

/* Keeps the size, the inode and the mtime. */
static void overwrite(const char *path, const char *text)
{
    AUTO_CLOSE const int fd = open(path, O_WRONLY | O_CLOEXEC);
    struct stat before;
    if (fd < 0 || fstat(fd, &before) < 0 || fd_write_all(fd, text, strlen(text)) < 0 ||
        futimens(fd, (struct timespec[]){before.st_atim, before.st_mtim}) < 0)
        err(EXIT_FAILURE, "cannot edit %s", path);
}

struct headers headers_create(const char *folder)
{
    struct headers headers = {folder};
    replace(&headers, "early/unused.h", "");
    replace(&headers, "late/outer.h", "#pragma once\n#include <inner.h>\n");
    headers_edit(&headers, EDIT_BY_RENAME, 0);
    return headers;
}

void headers_edit(struct headers *headers, enum edit edit, unsigned value)
{
    AUTO_ARENA struct arena arena = {0};
    const char *text = arena_printf(&arena, "#define VALUE %u\n", value);
    headers->is_shadowed |= edit == EDIT_SHADOW;
    const char *name = headers->is_shadowed ? "early/inner.h" : "late/inner.h";
    const char *path = arena_printf(&arena, "%s/%s", headers->folder, name);
    if (edit == EDIT_IN_PLACE) {
        overwrite(path, text);
    } else if (edit == EDIT_UNSHADOW && headers->is_shadowed) {
        unlink(path);
        headers->is_shadowed = false;
        value = headers->late_value;
    } else {
        replace(headers, name, text);
    }
    headers->value = value;
    if (!headers->is_shadowed)
        headers->late_value = value;
}
