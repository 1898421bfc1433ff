/* Runs scripts of vendor calls (see caller.c) with and without the preload. */
#pragma once

#include "tests/support/sandbox.h"

struct vendor {
    const char *variable; /* names the library */
    const char *prefix;
    const char *architecture; /* as an option */
    const char *code;         /* the getter of a loadable module */
};

extern const struct vendor nvrtc_12, nvrtc_13, nvrtc_13_4, hiprtc, nvjitlink_12, nvjitlink_13;

/* Defines a test for each compiler. The body gets `vendor`. */
#define COMPILER_TEST(suite, name)                 \
    static void name(const struct vendor *vendor); \
    VENDOR_TEST(suite, name, nvrtc_12)             \
    VENDOR_TEST(suite, name, nvrtc_13)             \
    VENDOR_TEST(suite, name, hiprtc)               \
    static void name(const struct vendor *vendor)
#define VENDOR_TEST(suite, name, vendor) \
    Test(suite, name##_with_##vendor)    \
    {                                    \
        name(&(vendor));                 \
    }

/* Skips the test if there is no such library. */
const char *vendor_library(const struct vendor *vendor);
/* Writes the script to a file, and returns the shell command that runs it. */
const char *script_command(const struct vendor *vendor, const char *script, bool preloads);
/* What it prints, and its exit status. */
const char *script_output(const struct vendor *vendor, const char *script, bool preloads);
/* Returns the output, which must be the same with the preload as without. */
const char *expect_as_plain(const struct vendor *vendor, const char *script);
/* The same, cold and then warm. The warm run must have no worker compile anything. */
const char *expect_as_plain_twice(const struct vendor *vendor, const char *script);
/* Compiles k.cu under a program name, and gets the log and the module. */
const char *compile_script(const struct vendor *vendor, const char *name, const char *options);
