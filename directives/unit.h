/* One preprocessed source: its tokens, what was found in them, and the edits made to them.
 *
 * Tokens are named by index. Index 0 and those past the end are TOKEN_END, so 0 also means "none"
 * and looking a little ahead or behind needs no check. */
#pragma once

#include <uthash.h>

#include "directives/lexer.h"

typedef uint32_t token_index;

struct unit_token {
    struct token token;
    const char *spelling; /* written in its place, if set */
    token_index partner;  /* the bracket that matches this one */
    bool dropped;
};

/* A namespace, as entered at one place in the source. */
struct scope {
    const struct scope *parent;
    const char *path;      /* "a::b::", without inline and unnamed namespaces */
    const char *full_path; /* with inline ones */
    const char *opening;   /* source that enters it from the global scope */
    const char *closing;
    bool has_c_linkage;
    bool is_internal;
};

/* One declaration or definition of a function at namespace scope. */
struct function {
    struct unit *unit;
    const struct scope *scope;
    const char *name;
    token_index first;
    token_index name_first; /* with any qualifier */
    token_index name_last;
    token_index parameters; /* the opening parenthesis */
    token_index head_last;  /* the end of the declarator */
    token_index body;       /* its first token, or 0 */
    token_index last;
    bool has_c_linkage, is_internal, is_inline, is_constexpr, is_template, is_qualified, is_member;
    bool is_kernel, is_marked_device, is_marked_host;
    bool shares_declaration; /* with other declarators */
    struct symbol *symbol;   /* set by program_group */
    const char *signature;   /* set by signature_parameters */
    bool is_pruned;
    const struct match *block; /* of the `begin declare variant` block that defines it, or NULL */
    bool has_namesake_in_block;
    bool is_superseded;       /* by the definition in such a block */
    bool is_for_other_device; /* so it is left out unless something uses it */
    /* Mangled types, if the compiler has been asked: see survey.h. */
    bool is_surveyed;
    const char *exact_parameters;
    const char *exact_shape; /* also the result, and the sizes of what is passed by value */
};

/* A pragma, #define or #undef. */
struct line {
    struct token token;
    token_index before;
    const struct scope *scope;
    struct function *next_function; /* whose declaration it stands in front of */
    struct function *enclosing;     /* whose body it is in */
    bool is_nested;                 /* within a declaration at namespace scope */
    bool dropped;
    const char *spelling; /* written in its place, if set */
};

/* A typedef, an alias or a class, by the tokens that define it. A name that `using` brings in has
 * none. */
struct type_name {
    const char *path;
    const struct scope *scope;
    token_index first, last; /* the aliased type, with the new name in it for a typedef; or 0 */
    token_index name;
    token_index members; /* a class's opening brace, or 0 */
    UT_hash_handle hh;
};

/* A namespace or a name that `using` brings into a scope. */
struct used_path {
    const char *path;
    const struct scope *scope;
};

struct extent {
    token_index first, last;
};

struct unit {
    struct arena *arena;
    const char *name;
    const char *text;
    const char *vendor_header;
    bool is_c;
    bool is_for_host; /* whose compiler takes the lowered text as already preprocessed */
    /* If set, what is between braces in files below such a folder gets no tokens. */
    const char *hidden_folder;

    VECTOR(struct unit_token) tokens;
    token_index end;
    VECTOR(struct line) lines;
    VECTOR(struct openmp_directive *) openmp;

    VECTOR(struct function *) functions;
    VECTOR(struct extent) variables; /* their declarations at namespace scope */
    VECTOR(token_index) friends;     /* each `friend` keyword */
    struct type_name *types;
    struct known_namespace *namespaces;
    VECTOR(struct used_path) used_paths;

    struct text prologue;
    struct text epilogue;
};

/* Fills in a unit whose arena, name and text are set. Returns the first unmatched bracket, or 0. */
token_index unit_tokenize(struct unit *unit);

static inline const struct token *unit_token(const struct unit *unit, token_index at)
{
    return &unit->tokens.items[at < unit->end ? at : unit->end].token;
}

static inline bool unit_is(const struct unit *unit, token_index at, const char *text)
{
    return token_is(unit_token(unit, at), text);
}

static inline bool unit_in(const struct unit *unit, token_index at, const char *words)
{
    return token_in(unit_token(unit, at), words);
}

static inline bool unit_is_name(const struct unit *unit, token_index at)
{
    return unit_token(unit, at)->kind == TOKEN_NAME;
}

/* The token after this one, or after the whole group if it opens one. */
token_index unit_skip(const struct unit *unit, token_index at);
/* The token after the attribute or asm label that starts here, or `at` if none does. */
token_index unit_skip_attribute(const struct unit *unit, token_index at);
/* The token after the template arguments that open here, or 0 if this `<` is an operator. */
token_index unit_skip_angles(const struct unit *unit, token_index at);
/* Whether any token from `first` to `last` is one of the words. */
bool unit_has(const struct unit *unit, token_index first, token_index last, const char *words);
/* Whether the name from `first` to `last` is being called, and is not a member or being declared.
 */
bool unit_is_call(const struct unit *unit, token_index first, token_index last);
/* Whether a function seems to have a variable or parameter of this name. */
bool unit_is_shadowed(const struct function *function, const char *name);
/* Like unit_in, for C++'s keywords, which are names in C. */
bool unit_is_cxx_word(const struct unit *unit, token_index at, const char *words);
/* The tokens joined as they were written, without spaces or edits. */
char *unit_join(const struct unit *unit, token_index first, token_index last);
/* Appends one token as edited, after a space if it had one. */
void unit_copy_token(const struct unit *unit, token_index at, struct text *text);

void unit_respell(struct unit *unit, token_index at, const char *spelling);
void unit_surround(struct unit *unit, token_index at, const char *before, const char *after);
void unit_drop(struct unit *unit, token_index first, token_index last);
/* Leaves a declaration where that is allowed. */
void unit_drop_body(const struct function *function);
/* Takes `inline`, `constexpr` and their kin out of a declaration. */
void unit_drop_inlining(const struct function *function);
/* The edited source. Every remaining token is on its original line. */
char *unit_write(const struct unit *unit);
