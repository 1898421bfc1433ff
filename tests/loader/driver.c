/* Takes the steps in its arguments, each of which reaches calls.c or a vendor in another way. */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In calls.c. */
void use_vendor(void *scope);
void *find_next(const char *name);

static void *open_local(const char *name)
{
    void *handle = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        errx(1, "%s", dlerror());
    return handle;
}

static void call_plugin(const char *path)
{
    __typeof__(use_vendor) *function = dlsym(open_local(path), "use_vendor");
    function(RTLD_DEFAULT);
}

static void expect_absent(const char *name)
{
    dlerror();
    if (dlsym(RTLD_DEFAULT, name))
        errx(1, "dlsym found %s", name);
    const char *error = dlerror();
    if (!error || !strstr(error, name))
        errx(1, "dlerror does not mention %s", name);
}

static void expect_next_in_libc(const char *name)
{
    void *in_libc = dlsym(open_local("libc.so.6"), name);
    if (dlsym(RTLD_NEXT, name) == in_libc)
        errx(1, "no library between the program and libc has %s", name);
    if (find_next(name) != in_libc)
        errx(1, "the library's next %s is not libc's", name);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        const char *step = argv[i];
        const char *operand = step + strcspn(step, "=") + 1;
        if (strcmp(step, "call") == 0)
            use_vendor(RTLD_DEFAULT);
        else if (strcmp(step, "call-next") == 0)
            use_vendor(RTLD_NEXT);
        else if (strstr(step, "open=") == step)
            use_vendor(open_local(operand));
        else if (strstr(step, "plugin=") == step)
            call_plugin(operand);
        else if (strstr(step, "absent=") == step)
            expect_absent(operand);
        else if (strstr(step, "next=") == step)
            expect_next_in_libc(operand);
        else
            errx(1, "unknown step: %s", step);
    }
    return 0;
}
