/* Compiles with a whole command: accdctl, or ccache around nvcc. */
#include <err.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/install.h"
#include "bench/client/ways.h"
#include "bench/shell.h"

/* A file that stays as it is, since both caches distrust one that has just been written. */
static const char *source_file(const struct run *run)
{
    const char *path = arena_printf(run->arena, "%u-%s", run->edition, run->input->file);
    if (access(path, F_OK) < 0 && file_write(path, run->source, strlen(run->source)) < 0)
        errx(EXIT_FAILURE, "cannot write %s", path);
    return path;
}

/* `arguments` is split at spaces. */
static void set_command(struct run *run, const char *program, const char *arguments)
{
    PUSH(run->arena, run->arguments, program);
    string_split(run->arena, arguments, " ", &run->arguments);
    FOR_EACH(option, run->input->options)
        PUSH(run->arena, run->arguments, *option);
}

static void prepare_accdctl(struct run *run)
{
    set_command(run, install_path(run->arena, "bin/accdctl"),
                arena_printf(run->arena, "compile %s --arch %s -o accd.out --", source_file(run),
                             run->input->arch));
}

static bool has_ccache(const struct input *input)
{
    return starts_with(input->arch, "sm_") &&
           command_succeeds("command -v ccache >/dev/null && command -v nvcc >/dev/null");
}

/* ccache does not cache --cubin. */
static void prepare_ccache(struct run *run)
{
    set_command(run, "ccache",
                arena_printf(run->arena, "nvcc -c %s -arch=%s -o ccache-%d.o", source_file(run),
                             run->input->arch, getpid()));
}

static void run_command(struct run *run)
{
    program_run(run->arguments.items);
}

const struct way_ops accdctl_way = {NULL, prepare_accdctl, run_command};
const struct way_ops ccache_way = {has_ccache, prepare_ccache, run_command};
