/* The objects that the dynamic loader has mapped into this process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct object {
    const char *name; /* "" for the program */
    uintptr_t base;
    uintptr_t first_start, first_end; /* its first mapping */
};

/* glibc's own, which the wrapper in dlsym.c jumps to. */
void *objects_real_dlsym(void);
void *objects_dlsym(void *handle, const char *name);

bool objects_find(const void *address, struct object *ret);
/* A handle that keeps the object loaded, or NULL. */
void *objects_open(const struct object *object);
/* What `dlsym(RTLD_NEXT, name)` would give the object at `caller`. */
void *objects_find_next(const void *caller, const char *name);

typedef bool import_test(const char *symbol, bool is_versioned, const void *context);
/* Whether any object imports a symbol for which `matches` is true. */
bool objects_import(import_test *matches, const void *context);
/* Changes whenever an object is loaded. */
unsigned long long objects_generation(void);

/* These change every object whose file's name starts with `prefix`. Each import for which `replace`
 * gives a function leads there from now on. */
void objects_replace_imports(const char *prefix, void *(*replace)(const char *symbol));
/* In the objects' variables. */
void objects_replace_pointers(const char *prefix, const void *old, void *replacement);
