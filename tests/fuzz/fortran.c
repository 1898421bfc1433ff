/* The input is a mode, a Fortran source, and gfortran's dump of it. */
#include "gcc/fortran_source.h"
#include "tests/fuzz/input.h"

enum { IS_FIXED_FORM = 1, HAS_LONG_LINES = 2, HAS_NEWER_GCC = 4, PACKS_TYPES = 8 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_INPUT struct input input = {data, size};
    struct text log = {.arena = &input.arena};
    const unsigned mode = input_byte(&input);
    /* Without include folders, no INCLUDE line opens a file. */
    struct fortran_source source = {
        rewriting_start(&log, "a.f90", input_text(&input), EVERY_VENDOR),
        {&input.arena, mode & IS_FIXED_FORM, mode & HAS_LONG_LINES ? SIZE_MAX : 72},
        mode & HAS_NEWER_GCC ? 14 : 12,
        "_",
        "__",
        mode & PACKS_TYPES};
    fortran_source_rewrite(&source);
    if (source.probe && source.rewriting.program.errors == 0)
        fortran_source_read_dump(&source, input_text(&input));
    return 0;
}
