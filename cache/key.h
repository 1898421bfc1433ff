/* The names under which things are cached. */
#pragma once

#include "base/digest.h"
#include "protocol/message.h"

/* A packed Job is a series of numbered, delimited fields, so a field added to Job is in the key
 * without further work. The compiler's identity covers its programs and its environment. */
struct digest key_for_job(const Wire__Compiler *compiler, blob job);

/* Names the record of what a Toolchain turned out to be. That holds for one mount namespace and
 * one boot: device numbers, and the processor that -march=native means, can change with either. */
struct digest key_for_toolchain(blob toolchain, const char *boot, uint64_t mount_namespace);
