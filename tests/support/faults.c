#include "tests/support/faults.h"

#include "tests/preload/scripts.h"

const char *compile_number(int number)
{
    put_file("number.c", format("float value(void) { return %d; }\n", number));
    const char *output = must_run("accdctl compile -v number.c --arch host -o module");
    cr_expect(yields("host", "module", (float)number));
    return output;
}

void expect_origin(int number, const char *origin)
{
    const char *output = compile_number(number);
    const char *wanted = format(": %s, ", origin);
    expect_contains(output, wanted);
}

void await_working_cache(void)
{
    static int number = 1000;
    await(strstr(compile_number(++number), ": miss, "));
    expect_origin(number, "hit");
}

void expect_preload_as_plain(void)
{
    static int count;
    put_file("k.cu", format("__global__ void k(int *p) { *p = %d; }\n", ++count));
    const char *output = expect_as_plain(&nvrtc_13, compile_script(&nvrtc_13, "k.cu", ""));
    expect_contains(output, "CompileProgram: 0");
}
