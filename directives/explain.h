/* Puts a compiler's complaints about generated code, and a linker's, in terms of the user's source.
 */
#pragma once

#include "directives/targets.h"

void explain_failure(struct program *program, const binding_list *bindings,
                     const char *compiler_log);
