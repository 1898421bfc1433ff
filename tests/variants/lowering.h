/* Applies directives to text that needs no preprocessor, without any compiler. */
#pragma once

#include "directives/lower.h"
#include "tests/support/sandbox.h"

struct lowered {
    bool succeeded;
    const char *log;
    const char *text;
    report routines;
};

extern const char *const architectures[3];

struct lowered lower_text(const char *arch, const char *name, const char *text);
void expect_error_everywhere(const char *text, int line, const char *message);
