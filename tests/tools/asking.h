/* What the tests of accdctl's commands share. */
#pragma once

#include <jansson.h>

#include "tests/support/modules.h"

#define USES_HEADER "#include \"h.h\"\nfloat value(void) { return VALUE; }" VALUE_KERNEL
/* Would clear a terminal and turn the text red, and is not UTF-8. */
#define HOSTILE_NAME \
    "a\033[2J\x9b"   \
    "31m\"\\\xff.c"

/* Runs `accdctl ARGUMENTS --json`, which must succeed. The value lasts as long as the test. */
PRINTF_LIKE(1) const json_t *ask_json(const char *format, ...);
/* A member by its path, such as "events.0.name". It must be there. */
const json_t *member(const json_t *value, const char *path);
const char *text_at(const json_t *value, const char *path);
long long number_at(const json_t *value, const char *path);
size_t length_at(const json_t *value, const char *path);

/* Compiles for the host to `module`, and checks how it was served. */
void expect_host(const char *origin, const char *arguments);
/* Writes N.c, which yields N, and compiles it likewise. */
void expect_number(const char *origin, int number);
/* Writes N.c, whose module has this many random kibibytes. */
void put_bulky_source(int number, int kibibytes);
void expect_status(int status, const char *command, const char *message);
const char *latest_entry(void);
void execute_sql(const char *sql);
/* Makes the commands that follow use another daemon and cache. */
void switch_cache(const char *name);
