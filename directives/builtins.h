/* Keeps the user's names apart from those that GPU compilers have built in. hiprtc rejects a
 * user's `sinf`, and NVRTC silently uses its own in its place. */
#pragma once

#include "directives/program.h"

/* Declarations for those of `names` that are built in and that `unit` does not declare, so that a
 * directive can apply to them; or NULL. They have the linkage that the other units give them. */
const char *builtins_declare(struct unit *const *units, size_t count, const struct unit *unit,
                             const string_list *names);
/* Renames the built-in functions that the user defines or binds, and built-in types that the user
 * defines. Drops plain redeclarations, and declares the device library functions in use. */
void builtins_separate(struct program *program);
/* Whether the vendor supplies a function of this name. */
bool builtins_has(const struct program *program, const struct unit *unit, const char *name);
/* What a function's name has become in a unit, by any edit. */
const char *builtins_spelling(const struct program *program, const struct unit *unit,
                              const char *name);
void builtins_declare_device_function(const struct program *program, struct unit *unit,
                                      const char *name);
/* Renames the user's functions that the host's headers would clash with. Lists the built-in
 * functions that the user defines, since the host's compiler would fold calls to them. */
void builtins_separate_on_host(struct program *program, string_list *own_builtins);
