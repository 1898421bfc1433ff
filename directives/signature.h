/* Function types as text in one spelling, whatever their names, typedefs and order of words.
 *
 * Equal text means equal types. Different text nearly always means different types, so it is only
 * used where a wrong guess ends in an error: never to decide which code runs. */
#pragma once

#include "directives/unit.h"

/* What tells overloads apart: "(float, int *)". */
const char *signature_parameters(struct function *function);
/* With the result, for messages. */
const char *signature_text(struct function *function);
/* Whether a call through one declaration may reach the other in another unit. This also compares
 * the members of classes that are passed by value. */
bool signature_agrees_across_units(const struct function *a, const struct function *b);

unsigned signature_arity(const struct function *function);
bool signature_has_deduced_result(const struct function *function);
