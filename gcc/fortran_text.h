/* Fortran source as lines and statements, in free or fixed form. */
#pragma once

#include "directives/lexer.h"

struct fortran_line {
    const char *text;
    struct place place;
    /* Edits. Each is whole lines, after which the places are put right again. */
    string_list before;
    const char *replacement, *after;
};

struct fortran_statement {
    const char *text; /* joined, without label and comments; for a directive, what follows `acc` */
    size_t first_line, last_line;
    bool is_directive;
};

struct fortran_text {
    struct arena *arena;
    bool is_fixed_form;
    size_t fixed_line_length;
    string_list include_folders;

    const char *name;
    VECTOR(struct fortran_line) lines;
    VECTOR(struct fortran_statement) statements;
    string_list included; /* the files that have directives, and so have become part of the lines */
};

/* Fills in a text whose first four members are set. */
void fortran_text_read(struct fortran_text *text, const char *source, const char *name);
const char *fortran_text_write(const struct fortran_text *text);
/* Statements, one on each line and with "!$acc " before a directive, as lines in the text's form.
 */
const char *fortran_text_format(const struct fortran_text *text, const char *statements);

/* These ignore letter case and blanks, and move on only if they find something. */
bool fortran_accept(const char **at, const char *word);
/* In lower case; empty if there is none. */
const char *fortran_take_name(struct arena *arena, const char **at);
bool fortran_skip_parentheses(const char **at);
/* Whether one of the characters stands outside all parentheses and strings. */
bool fortran_has_bare(const char *statement, const char *characters);
