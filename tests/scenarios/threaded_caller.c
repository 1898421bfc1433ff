/* A program whose threads all compile at once. It fails unless each gets the code of its own
 * source.
 *
 *   threaded-caller           through libaccd
 *   threaded-caller LIBRARY   through that NVRTC, which each thread loads
 */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "client/accd.h"
#include "tests/scenarios/threaded_caller.h"

typedef uintptr_t word;

static const char *library_path;
static pthread_barrier_t barrier;

static void call(void *library, const char *name, word a, word b, word c)
{
    int (*function)(word, word, word, word, word, word) = dlsym(library, name);
    if (!function || function(a, b, c, 0, 0, 0) != 0)
        errx(EXIT_FAILURE, "%s has failed", name);
}

static bool nvrtc_gives(void *library, const char *source, const char *name)
{
    word program;
    size_t size;
    call(library, "nvrtcCreateProgram", (word)&program, (word)source, (word) "k.cu");
    call(library, "nvrtcCompileProgram", program, 1, (word)STRINGS("-arch=compute_90"));
    call(library, "nvrtcGetPTXSize", program, (word)&size, 0);
    char *ptx = malloc(size);
    call(library, "nvrtcGetPTX", program, (word)ptx, 0);
    const bool is_right = strstr(ptx, name);
    free(ptx);
    call(library, "nvrtcDestroyProgram", (word)&program, 0, 0);
    return is_right;
}

static bool libaccd_gives(const char *source, const char *name)
{
    accd_request *request = accd_request_new();
    accd_request_set_arch(request, "host");
    accd_request_add_source(request, "k.c", source, strlen(source));
    accd_result *result = accd_compile(request);
    size_t size;
    const void *module = accd_result_module(result, &size);
    const bool is_right = module && memmem(module, size, name, strlen(name));
    accd_result_free(result);
    accd_request_free(request);
    return is_right;
}

static void *work(void *unused)
{
    pthread_barrier_wait(&barrier);
    void *library = library_path ? dlopen(library_path, RTLD_NOW) : NULL;
    if (library_path && !library)
        errx(EXIT_FAILURE, "%s", dlerror());
    for (int i = 0; i < CALLER_ROUNDS; i++) {
        char name[32];
        char source[128];
        snprintf(name, sizeof name, "kernel_%d_", (i + gettid()) % CALLER_SOURCES);
        snprintf(source, sizeof source, "%s void %s(void) {}", library ? "__global__" : "", name);
        if (!(library ? nvrtc_gives(library, source, name) : libaccd_gives(source, name)))
            errx(EXIT_FAILURE, "%s has not got its code", name);
    }
    return unused;
}

int main(int argc, char **argv)
{
    library_path = argc > 1 ? argv[1] : NULL;
    pthread_t threads[CALLER_THREADS];
    pthread_barrier_init(&barrier, NULL, CALLER_THREADS);
    for (size_t i = 0; i < CALLER_THREADS; i++)
        if (pthread_create(&threads[i], NULL, work, NULL) != 0)
            errx(EXIT_FAILURE, "cannot start a thread");
    for (size_t i = 0; i < CALLER_THREADS; i++)
        pthread_join(threads[i], NULL);
    /* Skips the leak check: the vendor's library would fail it. */
    _exit(EXIT_SUCCESS);
}
