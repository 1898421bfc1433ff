/* Builds OpenACC programs, and runs them with the real libgomp on the stand-in driver. */
#pragma once

#include "tests/support/fake_driver.h"
#include "tests/support/sandbox.h"

#define PROGRAMS SOURCE_FOLDER "/tests/openacc/programs"
/* Debian's GCC 12 warns about its own offload table in a position-independent program. */
#define FLAGS "-O2 -fopenacc -foffload=nvptx-none -no-pie"

/* A `main` whose compute region calls `float f(float)`, and which prints the result. */
#define CALLS_F                                                                    \
    "\n#include <stdio.h>\nint main(int count, char **words) { float x = count;\n" \
    "#pragma acc parallel copy(x) num_gangs(1) vector_length(32)\nx = f(x);\n"     \
    "return printf(\"%g\\n\", x) < 0 || !words; }\n"
#define BOUND_F "#pragma acc routine seq bind(\"fast\")\nfloat f(float x) { return x + 1001.5f; }\n"
#define FAST "extern \"C\" __device__ float fast(float x) { return x + 2001.5f; }\n"

#define OFFLOADING_SUITE(name) \
    TestSuite(name, .init = offloading_enter, .fini = sandbox_leave, .timeout = 300)

void offloading_enter(void);
/* The start of a command that gives a program the stand-in's sm_80 or sm_90 GPU, or none. */
const char *on_gpu(const char *arch);
const char *on_host(void);
/* The constants from 1000.5 to 9999.5 in the module that was loaded last, in order. */
const char *loaded_constants(void);
/* Runs a command on sm_90, where it must succeed, and returns those. */
const char *constants_of(const char *command);
