/* OpenMP's context selectors: what they say, whether they hold on a target, and their scores
 * (OpenMP 5.2, sections 7.2 and 7.3). */
#pragma once

#include "base/target.h"
#include "directives/constants.h"

enum trait { TRAIT_KIND, TRAIT_ARCH, TRAIT_ISA, TRAIT_VENDOR, TRAIT_CONDITION, TRAIT_COUNT };

struct property {
    enum trait trait;
    const char *name; /* one for all its spellings; "true" or "false" for a condition */
    const char *written;
};

struct selector {
    VECTOR(struct property) properties;
    struct {
        bool is_given;
        uint64_t value;
    } scores[TRAIT_COUNT];
    const char *text;
    string_list claims; /* expressions that hold if the constants were evaluated correctly */
};

/* For each trait, the properties that hold, with spaces between them. */
struct context {
    const char *properties[TRAIT_COUNT];
};

/* The host's compiler is known by its macros, so the text must have their definitions. */
struct context selectors_context(struct arena *arena, const struct target *target,
                                 const char *preprocessed);

/* Reads what is between the parentheses of `match`. */
struct selector selector_parse(struct parser *parser, const struct constants *constants);
/* Gives the selector of a nested block what the block around it asks for. */
void selector_inherit(struct arena *arena, struct selector *inner, const struct selector *outer);
/* The first property that does not hold, or NULL. */
const struct property *selector_mismatch(const struct selector *selector,
                                         const struct context *context);
const char *selector_describe_mismatch(struct arena *arena, const struct property *property,
                                       const struct context *context);
/* Leaves the rule on subsets to the caller. */
uint64_t selector_score(const struct selector *selector);
bool selector_is_strict_subset(const struct selector *part, const struct selector *whole);
bool selector_has(const struct selector *selector, enum trait trait, const char *name);
