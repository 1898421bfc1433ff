/* Ends accd-cc with a message. */
#pragma once

#include "base/util.h"

PRINTF_LIKE(2) _Noreturn void fail(int status, const char *format, ...);
