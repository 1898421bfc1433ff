#include "bench/machine.h"

#include <sched.h>

#include "bench/shell.h"

#define COMPILER_FOR(arch)                                                                 \
    "ACCD_DISABLE=1 " ACCDCTL " compile -v /dev/null --arch " arch " -o /dev/null 2>&1 | " \
    "sed -n 's/^" arch ": [^,]*, //p'"

/* Each prints one line, or nothing if its subject is missing. */
static const char *const probes[] = {
    "sed -n 's/^model name.*: //p' /proc/cpuinfo | head -1",
    "nvidia-smi --query-gpu=name --format=csv,noheader | head -1",
    ". /etc/os-release && echo \"$PRETTY_NAME\"",
    COMPILER_FOR("sm_90"),
    COMPILER_FOR("gfx90a"),
    "nvcc --version | sed -n 's/.*release \\([0-9.]*\\).*/nvcc \\1/p'",
    "ccache --version | sed -n '1s/ version//p'",
    PYTHON_PEERS " versions",
};

int machine_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

const char *machine_describe(struct arena *arena)
{
    string_list facts = {0};
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        const char *fact =
            command_output(arena, arena_printf(arena, "exec 2>/dev/null; %s", probes[i]));
        if (fact && *fact)
            PUSH(arena, facts, fact);
    }
    return arena_printf(arena, "Measured on %d cores: %s.", machine_cores(),
                        string_join(arena, &facts, ", "));
}
