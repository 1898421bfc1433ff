/* Function types as text in one spelling, whatever their names, typedefs and order of words.
 *
 * That settles whether two types are the same, unless they involve templates, members or constants.
 * Then the comparisons here use what survey.h has learnt from the compiler. */
#pragma once

#include "directives/unit.h"

/* What tells overloads apart: "(float, int *)". */
const char *signature_parameters(struct function *function);
/* With the result, for messages. */
const char *signature_text(struct function *function);
/* Whether its spelling is enough to compare it. */
bool signature_is_certain(const struct function *function);
bool signature_has_same_parameters(struct function *a, struct function *b);
/* Whether a call through one declaration may reach the other in another unit. This also compares
 * the members of classes that are passed by value. */
bool signature_agrees_across_units(const struct function *a, const struct function *b);

unsigned signature_arity(const struct function *function);
bool signature_has_deduced_result(const struct function *function);
