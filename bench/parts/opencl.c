#include "bench/parts/opencl.h"

#include <err.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/install.h"
#include "bench/report.h"
#include "bench/samples.h"
#include "bench/shell.h"
#include "bench/tally.h"
#include "bench/timing.h"

enum { MISSES = 11, HITS = 101 };

#define CLANG "clang-19 -O3 -w opencl.cl "

/* The peers are as a user of Debian would type them. */
static const struct {
    const char *arch;
    const char *peer;
} targets[] = {{"sm_90", CLANG
                "-target nvptx64-nvidia-nvcl -march=sm_90 -Xclang -mlink-builtin-bitcode -Xclang "
                "/usr/lib/clc/nvptx64--nvidiacl.bc -S -o plain.ptx && "
                "ptxas -arch=sm_90 plain.ptx -o plain.out"},
               {"gfx90a",
                CLANG "-target amdgcn-amd-amdhsa -mcpu=gfx90a -o plain.out --rocm-device-lib-path="
                      "\"${HIP_DEVICE_LIB_PATH:-/usr/lib/x86_64-linux-gnu/amdgcn/bitcode}\""}};

static void write_new_kernel(struct arena *arena)
{
    const char *source = arena_printf(
        arena,
        "__kernel void wave(int n, float a, __global const float *x, __global float *y)\n"
        "{\n    const size_t i = get_global_id(0);\n"
        "    if (i < n)\n        y[i] += a * exp(x[i]) + %u;\n}\n",
        new_editions(1));
    if (file_write("opencl.cl", source, strlen(source)) < 0)
        errx(EXIT_FAILURE, "cannot write opencl.cl");
}

static int64_t time_program(const char *const *arguments)
{
    const int64_t start = clock_ns(CLOCK_MONOTONIC);
    program_run(arguments);
    return clock_ns(CLOCK_MONOTONIC) - start;
}

static void report_target(struct arena *arena, const char *arch, const char *peer)
{
    const char *title = arena_printf(arena, "OpenCL C for %s", arch);
    const char *arguments = arena_printf(arena, "compile opencl.cl -o accd.out --arch %s", arch);
    write_new_kernel(arena);
    if (!command_succeeds(arena_printf(arena, ACCDCTL " %s 2>/dev/null", arguments))) {
        report_skip(title, "Clang or one of its libraries is missing");
        return;
    }
    const bool has_peer = command_succeeds(arena_printf(arena, "{ %s; } 2>/dev/null", peer));
    string_list accdctl = {0};
    PUSH(arena, accdctl, install_path(arena, "bin/accdctl"));
    string_split(arena, arguments, " ", &accdctl);

    int64_t misses[MISSES];
    int64_t plain[MISSES] = {0};
    struct tally before = tally_read(WAY_ACCDCTL);
    for (size_t i = 0; i < MISSES; i++) {
        write_new_kernel(arena);
        misses[i] = time_program(accdctl.items);
        if (has_peer)
            plain[i] = time_program(STRINGS("sh", "-c", peer));
    }
    tally_expect(&before, 0, MISSES);

    int64_t hits[HITS];
    before = tally_read(WAY_ACCDCTL);
    for (size_t i = 0; i < HITS; i++)
        hits[i] = time_program(accdctl.items);
    tally_expect(&before, HITS, 0);

    struct row row = {arena_printf(arena, "%s: `accdctl` miss", title), median_us(misses, MISSES),
                      has_peer ? "Clang's command" : NULL, median_us(plain, MISSES)};
    report_row(row);
    row.title = arena_printf(arena, "%s: `accdctl` hit", title);
    row.accd = median_us(hits, HITS);
    report_row(row);
}

void report_opencl(struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        report_target(arena, targets[i].arch, targets[i].peer);
}
