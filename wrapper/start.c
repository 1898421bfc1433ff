/* Loads the client as a program starts. Unlike a link to it, that leaves the program's search path
 * alone, and lets it run on the host where accd is not installed. */
#include "wrapper/start.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BEFORE_USERS_CONSTRUCTORS = 101 };

__attribute__((used)) static char client[PATH_MAX] = START_PLACEHOLDER;

__attribute__((constructor(BEFORE_USERS_CONSTRUCTORS))) static void load_client(void)
{
    void *library = dlopen(client, RTLD_LAZY);
    library = library ? library : dlopen(strrchr(client, '/') + 1, RTLD_LAZY);
    void (*start)(void) = library ? dlsym(library, "accd_offload_start") : NULL;
    if (start)
        start();
    dlerror();
}

/* GCC makes a host version of every compute region, so a `nohost` routine needs some symbol there.
 */
__attribute__((visibility("hidden"))) void called_on_host(void) __asm__(START_NOHOST_FUNCTION);
void called_on_host(void)
{
    fputs("accd: error: a nohost routine was called on the host; is there no GPU?\n", stderr);
    abort();
}
