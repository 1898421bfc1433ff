/* Logs the file calls of a compiler, by standing in front of libc.
 *
 * It is linked into accd-worker for the compilers that are libraries, and preloaded into those that
 * are programs. The log is a series of records, each followed by its path and a NUL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#define RECORDER_LOG_VARIABLE "ACCD_RECORDER_LOG"

enum access {
    ACCESS_LOOK,
    ACCESS_LIST,
    ACCESS_READ,
    ACCESS_START, /* a program that is about to run, and should then log itself */
    ACCESS_RUN,   /* a program, or a library that one has loaded */
    ACCESS_WRITE,
    ACCESS_UNTRACEABLE, /* something after which the log cannot be understood */
};

struct record {
    struct stat status; /* just after the call, unless there is an error */
    /* For a file so new that its stamp could hide a change: its content when it was opened. */
    uint64_t checksum;
    uint32_t path_size;
    int32_t error;
    enum access access;
    bool has_checksum;
};

/* The log must exist. If a record cannot be written, the log is deleted. NULL stops recording. */
void accd_recorder_log_to(const char *path);
/* Makes fopen skip a UTF-8 byte order mark, for a compiler that does not. */
void accd_recorder_skip_byte_order_marks(bool skips);
size_t accd_recorder_count_libraries(void);
/* Logs the libraries that have been loaded since there were `count`. */
void accd_recorder_log_libraries(size_t count);
void accd_recorder_log_program(const char *path);
uint64_t accd_recorder_checksum(int fd);
