/* PTX as text: its functions and variables, and the symbols that they use. */
#pragma once

#include "directives/lexer.h"

enum ptx_kind { PTX_VARIABLE, PTX_FUNCTION, PTX_KERNEL, PTX_DEBUG };

/* A declaration or a definition outside any function. */
struct ptx_item {
    enum ptx_kind kind;
    const char *name;
    const char *marker; /* the comment in front, by which nvptx-tools link; or else `start` */
    const char *start;
    const char *body; /* a function's opening brace, or NULL */
    const char *end;
    bool is_extern, is_global;
    const char *replacement; /* for all from `marker` to `end`, if set */
};

struct ptx_module {
    struct arena *arena;
    const char *preamble; /* up to its last directive */
    const char *rest;
    unsigned version; /* the major one */
    VECTOR(struct ptx_item) items;
};

/* Types are as in PTX, without the dot. */
struct ptx_prototype {
    const char *result; /* NULL for none */
    string_list parameters;
};

struct ptx_module ptx_parse(struct arena *arena, const char *text);
/* All but the preamble, with the replacements. */
const char *ptx_write(const struct ptx_module *module);
struct ptx_prototype ptx_prototype(struct arena *arena, const struct ptx_item *function);
/* As in "f32(u64, u32)". */
const char *ptx_prototype_text(struct arena *arena, const struct ptx_prototype *prototype);

/* The next name that is not a register, a directive or an instruction; or TOKEN_END. */
struct token ptx_next_symbol(struct lexer *lexer);
