#pragma once
/* abs, labs, llabs, malloc and free are built in. */
#include <stddef.h>
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
