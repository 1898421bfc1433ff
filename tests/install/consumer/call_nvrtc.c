/* Compiles a kernel with the NVRTC that is named, and knows nothing of accd. */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    void *nvrtc = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!nvrtc)
        return 1;
    int (*create)(void **, const char *, const char *, int, void *, void *) =
        dlsym(nvrtc, "nvrtcCreateProgram");
    int (*compile)(void *, int, const char **) = dlsym(nvrtc, "nvrtcCompileProgram");
    int (*get_size)(void *, size_t *) = dlsym(nvrtc, "nvrtcGetCUBINSize");
    void *program = NULL;
    size_t size = 0;
    return create(&program, "__global__ void k(int *x) { ++*x; }", "k.cu", 0, NULL, NULL) ||
           compile(program, 1, (const char *[]){"-arch=sm_90"}) || get_size(program, &size) ||
           size == 0;
}
