/* A process that compiles on the benchmark's orders, and times each run. See bench/orders.h. */
#include <err.h>
#include <stdlib.h>

#include "base/files.h"
#include "bench/client/ways.h"
#include "bench/pipes.h"

static const struct way_ops *choose(enum way way, const struct input *input)
{
    static const struct way_ops *const others[] = {[WAY_LIBACCD] = &libaccd_way,
                                                   [WAY_ACCDCTL] = &accdctl_way,
                                                   [WAY_CCACHE] = &ccache_way,
                                                   [WAY_DRIVER] = &driver_way};
    return others[way] ? others[way] : ends_with(input->file, ".ptx") ? &nvjitlink_way : &rtc_way;
}

/* Without the folders of absolute paths, since hiprtc makes a new one for each compile. */
static uint64_t hash_log(const char *log)
{
    uint64_t hash = FNV_START;
    while (*log) {
        const size_t length = strcspn(log, " \n");
        const char *start = *log == '/' ? memrchr(log, '/', length) : log;
        log += length + (log[length] != '\0');
        hash = fnv_add(hash, start, (size_t)(log - start));
    }
    return hash;
}

static void obey(const struct order *order, enum way way, const struct input *input)
{
    const struct way_ops *ops = choose(way, input);
    AUTO_ARENA struct arena arena = {0};
    VECTOR(int64_t) times = {0};
    struct receipt receipt = {0};
    for (unsigned i = 0; i < order->least_runs || monotonic_ms() < order->until_ms; i++) {
        AUTO_ARENA struct arena scratch = {0};
        struct run run = {.arena = &scratch, .way = way, .input = input};
        run.edition = order->first_edition + (order->editions ? i % order->editions : i);
        run.source = input_source(&scratch, input, run.edition);
        run.is_compared = order->is_compared;
        run.output.arena = run.log.arena = &scratch;
        if (ops->prepare)
            ops->prepare(&run);
        const int64_t start = clock_ns(CLOCK_MONOTONIC);
        ops->compile(&run);
        receipt.finished_ns = clock_ns(CLOCK_MONOTONIC);
        PUSH(&arena, times, receipt.finished_ns - start);
        if (order->is_compared) {
            receipt.output = fnv_add(FNV_START, run.output.data, run.output.length);
            receipt.log = hash_log(text_string(&run.log));
        }
    }
    receipt.runs = times.count;
    fd_write_all(STDOUT_FILENO, &receipt, sizeof receipt);
    fd_write_all(STDOUT_FILENO, times.items, times.count * sizeof *times.items);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(EXIT_FAILURE, "this program is started by accd-bench");
    AUTO_ARENA struct arena arena = {0};
    const enum way way = strtol(argv[1], NULL, 10);
    const struct input input = input_create(&arena, strtol(argv[2], NULL, 10));
    const struct way_ops *ops = choose(way, &input);
    if (ops->load && !ops->load(&input))
        return EXIT_FAILURE;
    fd_write_all(STDOUT_FILENO, "", 1);
    for (struct order order; pipe_receive(STDIN_FILENO, &order, sizeof order);)
        obey(&order, way, &input);
    return EXIT_SUCCESS;
}
