/* getrusage would miss the workers, since nobody waits for them. An inherited task clock does not.
 * Where the kernel refuses one, the machine's busy time stands in, which can only overstate. */
#include "bench/cpu_meter.h"

#include <err.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "base/files.h"

static double machine_busy_us(void)
{
    /* The first line is: cpu, user, nice, system, idle, iowait, irq, softirq. */
    static const int busy_fields[] = {1, 2, 3, 6, 7};
    AUTO_ARENA struct arena arena = {0};
    struct text text = {.arena = &arena};
    string_list fields = {0};
    if (file_read("/proc/stat", SIZE_MAX, &text) < 0)
        errx(EXIT_FAILURE, "cannot read /proc/stat");
    string_split(&arena, text_string(&text), " ", &fields);
    double ticks = 0;
    for (size_t i = 0; i < COUNT_OF(busy_fields); i++)
        ticks += strtod(fields.items[busy_fields[i]], NULL);
    return ticks * 1e6 / (double)sysconf(_SC_CLK_TCK);
}

static double reading_us(int counter)
{
    if (counter < 0)
        return machine_busy_us();
    uint64_t ns;
    if (read(counter, &ns, sizeof ns) != sizeof ns)
        err(EXIT_FAILURE, "cannot read the task clock");
    return (double)ns / NS_PER_US;
}

struct cpu_meter cpu_meter_start(void)
{
    /* The task clock counts time in the kernel regardless; excluding it needs fewer rights. */
    struct perf_event_attr clock = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof clock,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .inherit = 1,
                                    .exclude_kernel = 1};
    const int counter = (int)syscall(SYS_perf_event_open, &clock, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return (struct cpu_meter){counter, reading_us(counter)};
}

double cpu_meter_stop(struct cpu_meter *meter)
{
    const double used = reading_us(meter->counter) - meter->start_us;
    close_if_open(&meter->counter);
    return used;
}
