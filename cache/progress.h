/* How long work on the cache tells how far it is. */
#pragma once

#include <stdint.h>

typedef void progress_report(uint64_t done, uint64_t total);
