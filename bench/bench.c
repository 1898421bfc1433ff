/* Times accd beside the plain compile and ccache, and prints the tables of docs/performance.md. */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/files.h"
#include "base/install.h"
#include "bench/openacc.h"
#include "bench/timing.h"
#include "protocol/endpoint.h"

/* Both accd and ccache check a file by content until it is a little older. */
enum { SETTLE_SECONDS = 3 };

struct row {
    const struct input *input;
    double plain, new_process, library_hit, library_miss, command_hit, command_miss, ccache_hit;
    struct preloaded_times preloaded;
};

static struct arena arena;

static int compile_one_file(bool is_preloaded, int argc, char **argv)
{
    struct text text = {.arena = &arena};
    file_read(argv[0], SIZE_MAX, &text);
    struct input input = {.file = argv[0], .arch = argv[1], .text = text_string(&text)};
    for (int i = 2; i < argc; i++)
        PUSH(&arena, input.options, argv[i]);
    compile_in_place(&input, 0);
    if (!is_preloaded)
        return EXIT_SUCCESS;
    const struct preloaded_times times = {time_repeats(compile_in_place, &input),
                                          time_misses(compile_in_place, &input)};
    return file_write(PRELOADED_TIMES, &times, sizeof times) < 0;
}

static struct row measure(const struct input *input, bool has_ccache)
{
    struct row row = {input};
    row.plain = time_misses(compile_in_place, input);
    row.library_hit = time_repeats(compile_with_libaccd, input);
    row.command_hit = time_repeats(compile_with_accdctl, input);
    if (has_ccache && starts_with(input->arch, "sm_"))
        row.ccache_hit = time_repeats(compile_with_ccache, input);
    row.new_process = time_misses(compile_in_new_process, input);
    row.library_miss = time_misses(compile_with_libaccd, input);
    row.command_miss = time_misses(compile_with_accdctl, input);
    row.preloaded = time_preloaded(input);
    return row;
}

static void print_tables(const struct row *rows, size_t count)
{
    puts("| source | target | plain compile | `libaccd` hit | faster by | ccache hit | `accdctl` "
         "hit | faster by |\n"
         "|---|---|--:|--:|--:|--:|--:|--:|");
    for (const struct row *row = rows; row < rows + count; row++)
        printf("| %s | %s | %s | %s | %s | %s | %s | %s |\n", row->input->title, row->input->arch,
               duration(&arena, row->plain), duration(&arena, row->library_hit),
               ratio(&arena, row->plain, row->library_hit), duration(&arena, row->ccache_hit),
               duration(&arena, row->command_hit),
               ratio(&arena, row->ccache_hit, row->command_hit));
    puts("\n| source | target | `libaccd` miss | of a plain compile | `accdctl` miss | new process "
         "| of that |\n"
         "|---|---|--:|--:|--:|--:|--:|");
    for (const struct row *row = rows; row < rows + count; row++)
        printf("| %s | %s | %s | %s | %s | %s | %s |\n", row->input->title, row->input->arch,
               duration(&arena, row->library_miss), ratio(&arena, row->library_miss, row->plain),
               duration(&arena, row->command_miss), duration(&arena, row->new_process),
               ratio(&arena, row->command_miss, row->new_process));
    puts("\n| source | target | preload hit | faster by | preload miss | of a new process "
         "|\n|---|---|--:|--:|--:|--:|");
    for (const struct row *row = rows; row < rows + count; row++)
        printf("| %s | %s | %s | %s | %s | %s |\n", row->input->title, row->input->arch,
               duration(&arena, row->preloaded.hit), ratio(&arena, row->plain, row->preloaded.hit),
               duration(&arena, row->preloaded.miss),
               ratio(&arena, row->preloaded.miss, row->new_process));
    printf("\nThe preload adds %s to the start of a process.\n",
           duration(&arena, time_preload_start()));
}

static void report_and_stop_daemon(void)
{
    AUTO_CLOSE const int fd = endpoint_connect(getenv("ACCD_SOCKET"));
    struct ucred daemon;
    if (fd < 0 || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &daemon, &(socklen_t){sizeof daemon}) < 0)
        return;
    struct text status = {.arena = &arena};
    file_read(arena_printf(&arena, "/proc/%d/status", daemon.pid), SIZE_MAX, &status);
    const char *resident = strstr(text_string(&status), "VmRSS:");
    if (resident)
        printf("\nThe idle daemon then holds %.1f MB, without its workers.\n",
               strtod(resident + strlen("VmRSS:"), NULL) * 1024 / 1e6);
    kill(daemon.pid, SIGTERM);
}

static bool has_compiler_for(const char *arch)
{
    setenv("ACCDCTL", install_path(&arena, "bin/accdctl"), 1);
    return command_succeeds(
        arena_printf(&arena, "\"$ACCDCTL\" compile /dev/null --arch %s -o /dev/null", arch));
}

static void report_compiles(void)
{
    const input_list inputs = inputs_create(&arena, getenv("CUDA_HOME"));
    const bool has_ccache =
        command_succeeds("command -v ccache >/dev/null && command -v nvcc >/dev/null");
    sleep(SETTLE_SECONDS);
    VECTOR(struct row) rows = {0};
    FOR_EACH(input, inputs)
        if (has_compiler_for(input->arch))
            PUSH(&arena, rows, measure(input, has_ccache));
    print_tables(rows.items, rows.count);
}

int main(int argc, char **argv)
{
    if (argc >= 4 && (equals(argv[1], IN_PLACE_OPTION) || equals(argv[1], PRELOADED_OPTION)))
        return compile_one_file(equals(argv[1], PRELOADED_OPTION), argc - 2, argv + 2);
    if (argc == 3 && equals(argv[1], LOAD_OPTION))
        return openacc_load(argv[2]);
    const char *part = argc > 1 ? argv[1] : NULL;
    if (part && !is_one_of(part, "compiles openacc"))
        errx(EXIT_FAILURE, "usage: accd-bench [compiles | openacc]");
    char folder[] = "/tmp/accd-bench-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) < 0)
        err(EXIT_FAILURE, "cannot create %s", folder);
    setenv("ACCD_SOCKET", arena_printf(&arena, "%s/run/socket", folder), 1);
    setenv("ACCD_CACHE_DIR", arena_printf(&arena, "%s/cache", folder), 1);
    setenv("CCACHE_DIR", arena_printf(&arena, "%s/ccache", folder), 1);
    setenv("AMD_COMGR_CACHE", "0", 1);
    setenv("NVCC_APPEND_FLAGS", "-w -Xcompiler -w", 1);

    if (!part || equals(part, "compiles"))
        report_compiles();
    if (!part || equals(part, "openacc"))
        openacc_report(&arena);
    report_and_stop_daemon();
    folder_remove(folder);
    return EXIT_SUCCESS;
}
