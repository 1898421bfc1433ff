/* Has a vendor's library build an empty kernel named $KERNEL, and prints the code.
 *
 * VENDOR picks the library. With LOOK_UP its functions come from dlsym; otherwise they are linked.
 * Optimisation drops the references that these constants rule out. */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum vendor { NVRTC, HIPRTC, NVJITLINK };
#ifndef VENDOR
#define VENDOR NVRTC
#endif
#ifndef LOOK_UP
#define LOOK_UP 0
#endif

typedef int create_function(void **, const char *, const char *, int, const char **, const char **);
create_function nvrtcCreateProgram, hiprtcCreateProgram;
typedef int compile_function(void *, int, const char **);
compile_function nvrtcCompileProgram, hiprtcCompileProgram;
typedef int size_function(void *, size_t *);
size_function nvrtcGetPTXSize, hiprtcGetCodeSize, nvJitLinkGetLinkedCubinSize;
typedef int bytes_function(void *, char *);
bytes_function nvrtcGetPTX, hiprtcGetCode, nvJitLinkGetLinkedCubin;
typedef int destroy_function(void **);
destroy_function nvrtcDestroyProgram, hiprtcDestroyProgram, nvJitLinkDestroy;
/* NOLINTNEXTLINE(bugprone-reserved-identifier): the name that nvJitLink.h calls */
int __nvJitLinkCreate_12_4(void **, unsigned, const char **);
int nvJitLinkAddData(void *, int type, const void *, size_t, const char *name);
int nvJitLinkComplete(void *);
enum { NVJITLINK_INPUT_PTX = 2 };

static void *look_up(void *scope, const char *name)
{
    void *function = dlsym(scope, name);
    if (!function)
        errx(1, "%s", dlerror());
    return function;
}

static void check(const char *name, int status)
{
    if (status != 0)
        errx(1, "%s returned %d", name, status);
}

#define CALL(name, ...) \
    check(#name, (LOOK_UP ? (__typeof__(name) *)look_up(scope, #name) : (name))(__VA_ARGS__))

void use_vendor(void *scope);
void use_vendor(void *scope)
{
    static char code[1 << 20];
    char source[256];
    size_t size = 0;
    void *program = NULL;
    snprintf(source, sizeof source,
             VENDOR == NVJITLINK
                 ? ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry %s() { ret; }\n"
                 : "extern \"C\" __global__ void %s() {}",
             getenv("KERNEL"));
    switch (VENDOR) {
    case NVRTC:
        CALL(nvrtcCreateProgram, &program, source, "kernel.cu", 0, NULL, NULL);
        CALL(nvrtcCompileProgram, program, 1, (const char *[]){"-arch=compute_80"});
        CALL(nvrtcGetPTXSize, program, &size);
        CALL(nvrtcGetPTX, program, code);
        CALL(nvrtcDestroyProgram, &program);
        break;
    case HIPRTC:
        CALL(hiprtcCreateProgram, &program, source, "kernel.hip", 0, NULL, NULL);
        /* Without -cuid, a symbol's name differs from one compile to the next. */
        CALL(hiprtcCompileProgram, program, 2,
             (const char *[]){"--offload-arch=gfx90a", "-cuid=1"});
        CALL(hiprtcGetCodeSize, program, &size);
        CALL(hiprtcGetCode, program, code);
        CALL(hiprtcDestroyProgram, &program);
        break;
    case NVJITLINK:
        CALL(__nvJitLinkCreate_12_4, &program, 1, (const char *[]){"-arch=sm_80"});
        CALL(nvJitLinkAddData, program, NVJITLINK_INPUT_PTX, source, strlen(source) + 1, "kernel");
        CALL(nvJitLinkComplete, program);
        CALL(nvJitLinkGetLinkedCubinSize, program, &size);
        CALL(nvJitLinkGetLinkedCubin, program, code);
        CALL(nvJitLinkDestroy, &program);
        break;
    }
    fwrite(code, 1, size, stdout);
}

/* Hides libc's. A search that began at the preload instead of at this library would end here. */
long random(void)
{
    return 0;
}

void *find_next(const char *name);
void *find_next(const char *name)
{
    return look_up(RTLD_NEXT, name);
}
