/* Finds what compiles OpenCL C. Each function returns NULL, or what is missing and how to get it.
 */
#pragma once

#include "base/target.h"

struct clang {
    const char *path;
    const char *version;
    int major;
    const char *resource_folder;
};

const char *opencl_find_clang(struct arena *arena, enum vendor vendor, struct clang *ret);
/* Gives the bitcode file with NVIDIA's built-in functions. */
const char *opencl_find_libclc(struct arena *arena, const struct clang *clang, const char **ret);
/* Gives the folder of the bitcode files with AMD's. */
const char *opencl_find_device_libraries(struct arena *arena, const struct clang *clang,
                                         const char **ret);
const char *opencl_check_lld(struct arena *arena, const struct clang *clang);
/* All that Clang prints for these arguments, without the last line's end; NULL if it fails. */
const char *opencl_ask_clang(struct arena *arena, const char *clang, const char *arguments);
