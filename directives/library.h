/* What the GPU compilers have built in, and the signatures of the vendors' device libraries. */
#pragma once

#include "base/target.h"

/* What the headers that accd ships are called in line markers. */
#define SHIPPED_HEADER_FOLDER "accd-include"
bool library_is_shipped(const char *file);

/* Spelt as signature.h spells types. */
struct prototype {
    const char *result;
    const char *parameters;
};

/* A function of the vendor's device library that its compiler does not declare. */
bool library_find_device_function(enum vendor vendor, const char *name, size_t length,
                                  struct prototype *ret);
/* A math function that needs no header. Gives its type in C. */
bool library_find_builtin(const char *name, size_t length, struct prototype *ret);
/* Built in as well, with no one type that the tables could give: `__expf`, `isnan`, `memcpy`. */
bool library_is_other_builtin(const char *name);
/* Whether C++ has it for more types than C does. */
bool library_is_overloaded(const char *name, size_t length);
bool library_is_builtin_type(const char *name);
