#include "bench/parts/openacc.h"

#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/install.h"
#include "bench/parts/parts.h"
#include "bench/parts/project.h"
#include "bench/report.h"
#include "bench/samples.h"
#include "bench/shell.h"
#include "tests/support/fake_driver.h"

#define LOAD_TIME "load-time"
#define FLAGS " -O2 -fopenacc -foffload=nvptx-none "

enum { ACC_DEVICE_NVIDIA = 5, LINK_RUNS = 9 };

/* Once the device is set up, libgomp links a library's code as that is loaded. */
int openacc_load(const char *library)
{
    void *gomp = dlopen("libgomp.so.1", RTLD_NOW);
    void (*set_up)(int) = gomp ? dlsym(gomp, "acc_init") : NULL;
    if (!set_up)
        errx(EXIT_FAILURE, "%s", dlerror());
    set_up(ACC_DEVICE_NVIDIA);
    int64_t elapsed = -clock_ns(CLOCK_MONOTONIC);
    if (!dlopen(library, RTLD_NOW))
        errx(EXIT_FAILURE, "%s", dlerror());
    elapsed += clock_ns(CLOCK_MONOTONIC);
    return file_write(LOAD_TIME, &elapsed, sizeof elapsed) < 0;
}

static void must_succeed(const char *command)
{
    if (!command_succeeds(command))
        errx(EXIT_FAILURE, "this failed: %s", command);
}

/* Each run is a new process. For a miss, a comment in the library's PTX is one never seen before.
 */
static double time_link(struct arena *arena, const char *prefix, const char *library, bool misses)
{
    int64_t times[LINK_RUNS + 1];
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        struct text time = {.arena = arena};
        if (i == 0 || misses)
            must_succeed(arena_printf(
                arena, "sed 's/END PREAMBLE/END %08zu/' \"$PROGRAMS/%s\" >timed.so", i, library));
        must_succeed(arena_printf(arena,
                                  "LD_LIBRARY_PATH=\"$LIBRARIES\" %s \"$BENCH\" " LOAD_OPTION
                                  " ./timed.so 2>log || ! cat log >&2",
                                  prefix));
        file_read(LOAD_TIME, SIZE_MAX, &time);
        memcpy(&times[i], time.data, sizeof *times);
    }
    return median_us(times + 1, LINK_RUNS);
}

static void report_links(struct arena *arena, bool has_gpu)
{
    must_succeed("ln -s /dev/null " FAKE_DRIVER_MODULE);
    const double linking = time_link(arena, "CUDA_CACHE_DISABLE=1", "libplain.so", false);
    const char *const ways[][3] = {
        {"device link, bound to CUDA code: hit", "", "libbound.so"},
        {"device link, plain GCC under the preload: hit", "LD_PRELOAD=\"$PRELOAD\"", "libplain.so"},
        {"device link, bound to CUDA code: miss", "", "libbound.so"}};
    const char *linker = has_gpu ? "linked by the driver" : "linked by nvJitLink";
    const double cached =
        has_gpu ? time_link(arena, "CUDA_CACHE_PATH=driver-cache", "libplain.so", false) : 0;
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        const bool misses = ends_with(ways[i][0], "miss");
        const double time = time_link(arena, ways[i][1], ways[i][2], misses);
        report_row((struct row){ways[i][0], time, linker, linking});
        if (has_gpu && !misses)
            report_row((struct row){ways[i][0], time, "the driver's JIT cache", cached});
    }
}

static double time_command(const char *command)
{
    const int64_t start = clock_ns(CLOCK_MONOTONIC);
    must_succeed(command);
    return (double)(clock_ns(CLOCK_MONOTONIC) - start) / NS_PER_US;
}

/* The two builds take turns at each file, so that both meet the same noise. */
static void report_build(struct arena *arena, const struct project *project)
{
    const char *const commands[] = {
        arena_printf(arena,
                     "cd %s/plain && %s" FLAGS "-DUNBOUND -foffload-options='-lm -Wa,--no-verify'",
                     project->folder, project->compiler),
        arena_printf(arena, "cd %s/bound && \"$WRAPPER\" %s" FLAGS, project->folder,
                     project->compiler)};
    double totals[COUNT_OF(commands)] = {0};
    for (size_t step = 0; step <= project->files.count; step++) {
        for (size_t way = 0; way < COUNT_OF(commands); way++) {
            const char *arguments =
                step < project->files.count
                    ? arena_printf(arena, "-c ../%s", project->files.items[step])
                : way ? "-no-pie *.o ../tuned.cu"
                      : "-no-pie *.o -lm";
            totals[way] += time_command(arena_printf(arena, "%s %s", commands[way], arguments));
        }
    }
    report_row((struct row){arena_printf(arena, "build: %s", project->title), totals[1], "GCC",
                            totals[0]});
}

static void report_example(struct arena *arena)
{
    puts("");
    for (const char *const *name =
             STRINGS("nbody-unbound", "nbody", "nbody-fortran-unbound", "nbody-fortran");
         *name; name++) {
        printf("- %s: ", *name);
        fflush(stdout);
        must_succeed(arena_printf(
            arena, "LD_LIBRARY_PATH=\"$LIBRARIES\" \"$PROGRAMS/%s\" 262144 10", *name));
    }
}

void measure_openacc(struct arena *arena)
{
    const char *packed = install_path(arena, "tests/openacc");
    const bool is_packed = access(arena_printf(arena, "%s/libplain.so", packed), F_OK) == 0;
    const bool has_gpu = access("/dev/nvidiactl", F_OK) == 0;
    const bool can_build =
        command_succeeds("test -e \"$(dirname \"$(gcc -print-prog-name=cc1)\")/accel/nvptx-none\"");
    const char *libraries = getenv("LD_LIBRARY_PATH");
    setenv("WRAPPER", install_path(arena, "bin/accd-cc"), 1);
    setenv("BENCH", install_path(arena, "bin/accd-bench"), 1);
    setenv("PRELOAD", install_path(arena, INSTALLED_PRELOAD), 1);
    setenv("PROGRAMS", is_packed ? packed : ".", 1);
    setenv("LIBRARIES",
           arena_printf(arena, "%s:%s", has_gpu ? packed : install_path(arena, "tests/fake-driver"),
                        libraries ? libraries : "."),
           1);
    if (can_build && !is_packed)
        must_succeed("PATH=\"${WRAPPER%/*}:$PATH\" make -s -f " SOURCE_FOLDER
                     "/tests/openacc/programs/Makefile >log 2>&1");
    if ((can_build || is_packed) && (has_gpu || getenv(FAKE_DRIVER_LINKER)))
        report_links(arena, has_gpu);
    else
        report_skip("the device link", "it needs GCC's offloading, and a GPU or nvJitLink 13");
    if (can_build) {
        const project_list projects = projects_create(arena);
        FOR_EACH(project, projects)
            report_build(arena, project);
    } else {
        report_skip("the builds", "GCC cannot offload here");
    }
    if ((can_build || is_packed) && has_gpu)
        report_example(arena);
}
