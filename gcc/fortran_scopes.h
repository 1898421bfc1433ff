/* The program units, procedures and interface bodies of Fortran source. Like the scanner for C,
 * this follows a few keywords, and leaves all judgement of the code to the compiler. */
#pragma once

#include "gcc/fortran_text.h"

enum fortran_scope_kind { SCOPE_PROGRAM, SCOPE_MODULE, SCOPE_PROCEDURE, SCOPE_INTERFACE_BLOCK };

struct fortran_scope {
    enum fortran_scope_kind kind;
    struct fortran_scope *parent;
    const char *name;
    const struct fortran_statement *first, *last;
    const struct fortran_statement *preamble_last; /* after which declarations may stand */
    bool has_contains, has_implicit;
    bool has_no_symbol; /* an abstract interface, or that of a submodule's procedure */

    /* The parts of a procedure's first statement. */
    bool is_function;
    const char *prefix, *arguments, *result;
};

struct fortran_scopes {
    VECTOR(struct fortran_scope *) all;
    struct fortran_scope **of_statement; /* NULL for a directive between units */
};

struct fortran_scopes fortran_scopes_find(const struct fortran_text *text);
bool fortran_scope_is_interface_body(const struct fortran_scope *scope);
/* The nearest scope around it that is not part of an interface block. */
struct fortran_scope *fortran_scope_host(const struct fortran_scope *scope);
/* Adds a procedure with an interface body's arguments, since gfortran's dump leaves those out.
 * Returns the scope that now contains it. */
const struct fortran_scope *fortran_scope_add_twin(struct fortran_text *text,
                                                   const struct fortran_scopes *scopes,
                                                   const struct fortran_scope *body,
                                                   const char *name);
