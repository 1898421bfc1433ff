/* Times accd beside its peers, and prints the tables of docs/performance.md. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/install.h"
#include "bench/chart.h"
#include "bench/daemon.h"
#include "bench/inputs.h"
#include "bench/machine.h"
#include "bench/parts/openacc.h"
#include "bench/parts/parts.h"
#include "cli/relay.h"

static const struct part {
    const char *name;
    const char *heading;
    void (*measure)(struct arena *arena);
} parts[] = {
#define PART(name, heading) {#name, heading, measure_##name},
    PARTS(PART)
#undef PART
};

#define SPACED_NAME(name, heading) " " #name
#define PART_NAMES PARTS(SPACED_NAME)

static struct arena arena;

/* Returns in a child. However that ends, this process inherits its daemons, and removes them and
 * the working folder. */
static void arrange_clean_up(const char *folder)
{
    daemons_adopt();
    int status;
    if (!relay_fork_and_wait(&status)) {
        daemons_adopt();
        return;
    }
    daemons_stop();
    inputs_clean_up();
    folder_remove(folder);
    exit(relay_end_as(status));
}

/* No cache of the user's is read or written, and none answers where a compile is to be timed. */
static void enter_own_folder(void)
{
    setenv("ACCD_BENCH_PREFIX", install_path(&arena, "."), 1);
    char folder[] = "/tmp/accd-bench-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) < 0)
        err(EXIT_FAILURE, "cannot create %s", folder);
    arrange_clean_up(folder);
    daemon_choose("probes");
    setenv("ACCD_MAX_SIZE", "0", 1);
    setenv("CCACHE_DIR", path_absolute(&arena, "ccache"), 1);
    setenv("CUDA_CACHE_PATH", path_absolute(&arena, "nvidia"), 1);
    setenv("AMD_COMGR_CACHE", "0", 1);
    setenv("NVCC_APPEND_FLAGS", "-w -Xcompiler -w", 1);
    unsetenv("CUDA_CACHE_DISABLE");
    unsetenv("ACCD_REMOTE");
}

static void run_part(const struct part *part)
{
    const int64_t start = monotonic_ms();
    daemon_choose(part->name);
    report_start_part(part->heading);
    part->measure(&arena);
    report_end_part();
    daemons_stop();
    fprintf(stderr, "(%s took %.0f s)\n", part->name, (double)(monotonic_ms() - start) / 1000);
}

int main(int argc, char **argv)
{
    if (argc == 3 && equals(argv[1], LOAD_OPTION))
        return openacc_load(argv[2]);
    const char *chart = NULL;
    string_list chosen = {0};
    for (int i = 1; i < argc; i++) {
        if (equals(argv[i], "--chart") && i + 1 < argc)
            chart = path_absolute(&arena, argv[++i]);
        else if (is_one_of(argv[i], &PART_NAMES[1]))
            PUSH(&arena, chosen, argv[i]);
        else
            errx(EXIT_FAILURE, "usage: accd-bench [--chart FILE] [PART...]\nparts:" PART_NAMES);
    }
    const char *names = chosen.count > 0 ? string_join(&arena, &chosen, " ") : &PART_NAMES[1];

    setlinebuf(stdout);
    enter_own_folder();
    puts(machine_describe(&arena));
    for (const struct part *part = parts; part < parts + COUNT_OF(parts); part++)
        if (is_one_of(part->name, names))
            run_part(part);
    report_summary();
    if (chart)
        chart_write(report_rows(), chart);
    return EXIT_SUCCESS;
}
