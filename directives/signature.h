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

struct class_layout {
    const char *name;
    uint64_t hash; /* of its members' types */
};

typedef VECTOR(struct class_layout) layout_list;

/* For comparing with a function whose source is gone. The layouts are those of every class that the
 * signature leads to, through pointers too. */
bool signature_is_spelt_alike(struct arena *arena, const char *a, const char *b);
layout_list signature_layouts(const struct function *function);
/* The result's type, and then each parameter's. */
string_list signature_split(struct arena *arena, const char *signature);
const char *signature_join(struct arena *arena, const string_list *types);

struct parameter {
    token_index first;
    token_index name_place; /* its name, or the token that a name would go before */
    token_index type_end;   /* the `=` of a default, or `end` */
    token_index end;        /* the comma or parenthesis after it */
};

typedef VECTOR(struct parameter) parameter_list;

parameter_list signature_list_parameters(const struct function *function);
/* The parameters as they are written, without names or defaults, for where typedefs are unknown. */
const char *signature_written_parameters(const struct function *function);
/* A template's head likewise, with its own parameters numbered in place of their names. */
const char *signature_of_template(const struct function *function);
/* As a space and its text, or "". A user's declaration of `sin` may leave out what the one in the
 * host's header has, so this gives that one's if the function has its symbol. */
const char *signature_exception_specification(const struct function *function);
bool signature_has_deduced_result(const struct function *function);
