/* Megabytes of in-memory headers, which travel in pieces and which NVRTC is not shown on a hit. */
#include "base/install.h"
#include "tests/preload/scripts.h"

SANDBOX_SUITE(large_headers);

static void put_header(int value)
{
    put_file("big.h", format("/*%3000000s*/\n#define VALUE %d\n", "", value));
    put_file("k.cu", "#include \"big.h\"\n__global__ void k(int *p) { *p = VALUE; }\n");
}

COMPILER_TEST(large_headers, their_last_byte_counts)
{
    const char *script =
        format("CreateProgram k.cu k.cu big.h big.h\nCompileProgram %s\noutput %s\n",
               vendor->architecture, vendor->code);
    put_header(1);
    const char *first = expect_as_plain_twice(vendor, script);
    put_header(2);
    cr_expect_str_neq(expect_as_plain_twice(vendor, script), first);
}

Test(large_headers, the_library_catches_up_on_them)
{
    put_header(1);
    expect_as_plain(&nvrtc_13, "CreateProgram k.cu k.cu big.h big.h\noutput GetProgramLog\n"
                               "CompileProgram -arch=sm_90\nCompileProgram -arch=sm_80\n"
                               "output GetCUBIN\nDestroyProgram\n");
}

static const char creator[] =
    "#include <dlfcn.h>\n#include <stdio.h>\n#include <string.h>\n#include <unistd.h>\n"
    "static char text[2 << 20];\n"
    "int main(int argc, const char **argv) {\n"
    "    void *library = dlopen(argv[1], RTLD_NOW), *program = NULL;\n"
    "    int (*create)(void **, const char *, const char *, int, const char **, const char **) =\n"
    "        dlsym(library, \"nvrtcCreateProgram\");\n"
    "    int (*destroy)(void **) = dlsym(library, \"nvrtcDestroyProgram\");\n"
    "    memset(text, ' ', sizeof text - 1);\n"
    "    const char *texts[] = {text, text, text};\n"
    "    dprintf(1, \"%d\\n\", create(&program, \"int x;\", \"k.cu\", argc - 2, texts, argv + "
    "2));\n"
    "    dprintf(1, \"%d\\n\", destroy(&program));\n"
    "    dprintf(1, \"%p\\n\", program);\n"
    "    _exit(0);\n"
    "}\n";

static void creation_and_destruction_answer_as_ever(const struct vendor *vendor)
{
    put_file("creator.c", creator);
    must_run("cc creator.c -rdynamic -ldl " SANITIZER_FLAGS " -o creator");
    for (const char *const *names = STRINGS("a b c", "a b a", "a ./a ''"); *names; names++) {
        const char *command = format("./creator %s %s", vendor_library(vendor), *names);
        cr_expect_str_eq(
            must_run("LD_PRELOAD=%s %s", install_path(&test_arena, INSTALLED_PRELOAD), command),
            must_run("%s", command));
    }
}
VENDOR_TEST(large_headers, creation_and_destruction_answer_as_ever, nvrtc_12)
VENDOR_TEST(large_headers, creation_and_destruction_answer_as_ever, nvrtc_13)
