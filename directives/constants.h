/* Integer constant expressions in directives, such as a variant's condition.
 *
 * A block may have to be left out before the source can be parsed, so the compiler cannot be asked.
 * This knows nothing of unsigned types or `using`; its user has the compiler confirm each value. */
#pragma once

#include "directives/parser.h"

/* The enumerators, integer constants and arithmetic typedefs at namespace scope so far. */
struct constants {
    struct arena *arena;
    struct constant *table;
    string_list scopes;     /* the open namespaces and linkage blocks, each as "a::b::" */
    const char *next_scope; /* what a brace would add to the last of them, or NULL */
    unsigned depth;         /* of other brackets */
};

/* Takes each token of a source in turn, with the lexer that has just given it. */
void constants_note(struct constants *constants, const struct token *token,
                    const struct lexer *lexer);
void constants_release(struct constants *constants);
/* Reads one expression, or fails the parser. `constants` may be NULL. */
int64_t constants_evaluate(const struct constants *constants, struct parser *parser);
