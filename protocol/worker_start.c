#include "protocol/worker_start.h"

#include <stdlib.h>

char **worker_environment(struct arena *arena, const Wire__Toolchain *toolchain)
{
    /* A cache under the compiler would hide from the recorder what the compile reads. */
    static const char *const fixed[] = {"AMD_COMGR_CACHE=0", "CCACHE_DISABLE=1"};
    string_list variables = {0};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        PUSH(arena, variables, fixed[i]);
    /* A new process spends a quarter of a compile on page faults, and will never need the memory
     * back. */
    PUSH(arena, variables,
         "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x1000000:"
         "glibc.malloc.mmap_threshold=0x2000000:glibc.malloc.trim_threshold=0x40000000");

    for (size_t i = 0; i < toolchain->n_search; i++)
        PUSH(arena, variables, toolchain->search[i]);
    for (size_t i = 0; i < toolchain->n_environment; i++)
        PUSH(arena, variables, toolchain->environment[i]);
    return (char **)variables.items;
}

Wire__Start worker_start_message(struct arena *arena, blob toolchain)
{
    const char *folder = secure_getenv("TMPDIR");
    Wire__Start start = WIRE__START__INIT;
    start.toolchain = toolchain;
    start.temporary_folder = arena_strdup(arena, folder && folder[0] == '/' ? folder : "/tmp");
    return start;
}
