/* Compiles normalize.c for the host with libaccd, loads the module and runs its kernel. */
#include <accd.h>
#include <dlfcn.h>
#include <stdio.h>

/* dlopen needs a file. This one has no name, and goes when it is closed. */
static void *load(const accd_result *result)
{
    size_t size;
    const void *module = accd_result_module(result, &size);
    FILE *file = tmpfile();
    if (!file)
        return NULL;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    /* The file stays open: the loader would take another module with the same path for this one. */
    return fwrite(module, 1, size, file) == size && fflush(file) == 0 ? dlopen(path, RTLD_NOW)
                                                                      : NULL;
}

int main(int argc, char **argv)
{
    accd_request *request = accd_request_new();
    accd_request_add_file(request, argc > 1 ? argv[1] : "examples/normalize.c");
    accd_request_set_arch(request, "host");
    accd_result *result = accd_compile(request);
    accd_request_free(request);

    fputs(accd_result_log(result), stderr);
    void *module = accd_result_status(result) == ACCD_OK ? load(result) : NULL;
    accd_result_free(result);
    void (*normalize)(float *, int) =
        module ? (void (*)(float *, int))dlsym(module, "normalize") : NULL;
    if (!normalize) {
        fputs("cannot load the module\n", stderr);
        return 1;
    }

    enum { COUNT = 3 };
    float vectors[COUNT][3] = {{3, 0, 4}, {0, -2, 0}, {1, 2, 2}};
    normalize(vectors[0], COUNT);
    for (int i = 0; i < COUNT; i++)
        printf("vector %d: (%.3g, %.3g, %.3g)\n", i, vectors[i][0], vectors[i][1], vectors[i][2]);
    return 0;
}
