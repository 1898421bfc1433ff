/* All the units of one request, and the functions that they share. */
#pragma once

#include "base/target.h"
#include "directives/unit.h"

typedef VECTOR(struct function *) function_list;

/* One function, however many times it is declared. */
struct symbol {
    function_list declarations;
    struct routine *routine;
    const struct binding *binding; /* on the program's target, once it is resolved */
    bool is_bind_target;
    bool replaces_builtin;
};

/* All functions with one unqualified name. */
struct name {
    function_list functions;
    bool is_grouped;
    bool has_routine;
    size_t variants;

    unsigned marks; /* for walks of the call graph */
    UT_hash_handle hh;
};

enum program_role {
    PROGRAM_IS_WHOLE,
    PROGRAM_IS_FOR_GCC, /* one file that GCC compiles; CUDA sources may have more targets */
    PROGRAM_SERVES_GCC, /* those CUDA sources, in which directives mean nothing, as for nvcc */
};

struct program {
    struct arena *arena;
    enum program_role role;
    struct target target;
    bool is_relocatable; /* linked later, so a target may be defined elsewhere */
    VECTOR(struct unit *) units;
    struct name *names;
    VECTOR(struct routine *) routines;
    struct text *log;
    unsigned errors;
};

/* Scans a unit whose arena, name and text are set. Returns false after logging an error. */
bool program_scan_unit(struct program *program, struct unit *unit);
/* Adds a scanned unit. */
void program_add_unit(struct program *program, struct unit *unit);
void program_release(struct program *program);

PRINTF_LIKE(3)
void program_error(struct program *program, struct place place, const char *format, ...);
PRINTF_LIKE(3)
void program_warning(struct program *program, struct place place, const char *format, ...);

/* NULL if no function is called that. */
struct name *program_name(const struct program *program, const char *text, size_t length);
struct name *program_name_at(const struct program *program, const struct unit *unit,
                             token_index at);
/* Whether two C++ declarations of one name are of the same function. */
bool program_is_same_overload(struct function *a, struct function *b);
/* Whether one is the user's static function and the other is from a header of the host's. They are
 * two functions, as on a GPU, where no header declares it. */
bool program_hides_library(const struct function *own, const struct function *library);
/* Gives every function of this name its symbol. */
void program_group(struct program *program, struct name *name);

/* The declarations that a name, qualified or not, means in `scope` of `unit`, with their symbols
 * set. With `from_other_units`, those that other units export count as well. */
function_list program_look_up(struct program *program, const struct unit *unit,
                              const struct scope *scope, const char *written,
                              bool from_other_units);

const char *unqualified(const char *name);
struct place function_place(const struct function *function);
const char *function_full_name(const struct function *function);
/* Prefers one in `unit`. NULL if the request has none. */
struct function *symbol_definition(const struct symbol *symbol, const struct unit *unit);
