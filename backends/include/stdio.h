#pragma once
/* A GPU has printf, which is built in, and no streams. */
#include <stddef.h>
