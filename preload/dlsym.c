/* Catches functions that are looked up by name, as ctypes and Cython do.
 *
 * glibc's dlsym takes RTLD_NEXT and RTLD_DEFAULT to be relative to its return address. So for other
 * names the wrapper must jump there, and that takes assembly. */
#include <dlfcn.h>

#include "preload/dispatch.h"
#include "preload/gomp_hook.h"
#include "preload/objects.h"

/* One for each pair of a library and a function that has been looked up. */
static struct binding {
    struct library *library;
    const struct vendor_function *function; /* NULL if unknown */
    real_function *_Atomic real;
} bindings[256];
static _Atomic unsigned binding_count;

__attribute__((noinline)) static word call_binding(unsigned index, word *words)
{
    const struct binding *binding = &bindings[index];
    if (!binding->function)
        return dispatch_unknown(binding->library, binding->real, words);
    struct program *program = dispatch_find_program(binding->function->role, words);
    return dispatch(binding->library, binding->function, binding->real,
                    program && program->library == binding->library ? program : NULL, words);
}

#define SIXTEEN(X, high) \
    X(high##0)           \
    X(high##1)           \
    X(high##2)           \
    X(high##3)           \
    X(high##4)           \
    X(high##5)           \
    X(high##6)           \
    X(high##7)           \
    X(high##8) X(high##9) X(high##a) X(high##b) X(high##c) X(high##d) X(high##e) X(high##f)
#define EVERY_INDEX(X) \
    SIXTEEN(X, 0x0)    \
    SIXTEEN(X, 0x1)    \
    SIXTEEN(X, 0x2)    \
    SIXTEEN(X, 0x3)    \
    SIXTEEN(X, 0x4)    \
    SIXTEEN(X, 0x5)    \
    SIXTEEN(X, 0x6)    \
    SIXTEEN(X, 0x7)    \
    SIXTEEN(X, 0x8)    \
    SIXTEEN(X, 0x9)    \
    SIXTEEN(X, 0xa) SIXTEEN(X, 0xb) SIXTEEN(X, 0xc) SIXTEEN(X, 0xd) SIXTEEN(X, 0xe) SIXTEEN(X, 0xf)

#define THUNK(index)                                                                          \
    static word thunk_##index(word a, word b, word c, word d, word e, word f, word g, word h) \
    {                                                                                         \
        return call_binding(index, (word[WORD_COUNT]){a, b, c, d, e, f, g, h});               \
    }
EVERY_INDEX(THUNK)

/* A switch, because a table would have to be relocated in every process. */
static real_function *thunk(unsigned index)
{
#define CASE(index) \
    case index:     \
        return thunk_##index;
    switch (index) {
        EVERY_INDEX(CASE)
    default:
        return NULL;
    }
}

static void *bind_thunk(struct library *library, const struct vendor_function *function,
                        real_function *real)
{
    for (unsigned i = 0; i < binding_count && i < COUNT_OF(bindings); i++)
        if (bindings[i].real == real && bindings[i].function == function)
            return thunk(i);
    const unsigned index = binding_count++;
    if (index >= COUNT_OF(bindings)) {
        library->obstacle = COUNTER_bypass_unknown_function;
        return real;
    }
    bindings[index].library = library;
    bindings[index].function = function;
    bindings[index].real = real;
    return thunk(index);
}

static void *find_as_caller(void *handle, const char *name, const void *caller)
{
    void *found =
        handle == RTLD_NEXT ? objects_find_next(caller, name) : objects_dlsym(handle, name);
    struct object object;
    /* A plug-in's default scope goes on into what it has brought in. */
    void *own = !found && handle == RTLD_DEFAULT && objects_find(caller, &object)
                    ? objects_open(&object)
                    : NULL;
    if (own) {
        found = objects_dlsym(own, name);
        dlclose(own);
    }
    /* Leaves the error that the caller expects. */
    return found || (handle != RTLD_NEXT && !own) ? found : objects_dlsym(RTLD_NEXT, name);
}

static void *find_vendor_function(void *handle, const char *name)
{
    const struct meaning meaning = library_meaning_of(name);
    void *real = find_as_caller(handle, name, __builtin_return_address(0));
    struct library *library =
        meaning.api && !meaning.is_unrelated ? library_at(meaning.api, real) : NULL;
    return library ? bind_thunk(library, meaning.function, real) : real;
}

/* Returns the function that dlsym jumps to. It runs in every process, perhaps before a sanitizer or
 * an allocator is ready, so it calls nothing of theirs. */
void *route_dlsym(void *handle, const char *name);
__attribute__((used, visibility("hidden"), no_sanitize("address", "thread", "undefined"))) void *
route_dlsym(void *handle, const char *name)
{
    (void)handle;
    const char *word_start = name && name[0] == '_' && name[1] == '_' ? name + 2 : name;
    static const char prefixes[][sizeof GOMP_FIRST_SYMBOL] = {"nvrtc", "hiprtc", "nvJitLink",
                                                              GOMP_FIRST_SYMBOL};
    for (size_t i = 0; word_start && i < COUNT_OF(prefixes); i++) {
        size_t same = 0;
        while (prefixes[i][same] && prefixes[i][same] == word_start[same])
            same++;
        if (!prefixes[i][same])
            return prefixes[i][0] == GOMP_FIRST_SYMBOL[0] ? gomp_hook_dlsym : find_vendor_function;
    }
    return objects_real_dlsym();
}

#if defined(__x86_64__)
#define FIRST_GLIBC "GLIBC_2.2.5"
#define JUMP_THROUGH_ROUTE                      \
    "endbr64\n"                                 \
    "push %rdi\n.cfi_adjust_cfa_offset 8\n"     \
    "push %rsi\n.cfi_adjust_cfa_offset 8\n"     \
    "sub $8, %rsp\n.cfi_adjust_cfa_offset 8\n"  \
    "call route_dlsym\n"                        \
    "add $8, %rsp\n.cfi_adjust_cfa_offset -8\n" \
    "pop %rsi\n.cfi_adjust_cfa_offset -8\n"     \
    "pop %rdi\n.cfi_adjust_cfa_offset -8\n"     \
    "jmp *%rax\n"
#elif defined(__aarch64__)
#define FIRST_GLIBC "GLIBC_2.17"
#define JUMP_THROUGH_ROUTE                                                          \
    "hint 34\n" /* bti c */                                                         \
    "stp x29, x30, [sp, -32]!\n.cfi_adjust_cfa_offset 32\n.cfi_rel_offset x30, 8\n" \
    "stp x0, x1, [sp, 16]\n"                                                        \
    "bl route_dlsym\n"                                                              \
    "mov x16, x0\n"                                                                 \
    "ldp x0, x1, [sp, 16]\n"                                                        \
    "ldp x29, x30, [sp], 32\n.cfi_adjust_cfa_offset -32\n.cfi_restore x30\n"        \
    "br x16\n"
#else
#error "the preload supports x86-64 and aarch64"
#endif

__asm__(".pushsection .text\n"
        ".globl export_dlsym, export_first_dlsym\n"
        ".type export_dlsym, %function\n.type export_first_dlsym, %function\n"
        ".p2align 4\n"
        "export_dlsym:\nexport_first_dlsym:\n"
        ".cfi_startproc\n" JUMP_THROUGH_ROUTE ".cfi_endproc\n"
        ".size export_dlsym, . - export_dlsym\n"
        ".symver export_dlsym, dlsym@@GLIBC_2.34\n"
        ".symver export_first_dlsym, dlsym@" FIRST_GLIBC "\n"
        ".popsection");
